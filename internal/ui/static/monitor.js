import { request } from "./api.js";

const intervalMillis = 1000;
const timeoutMillis = 10_000;

/** How far back the charts reach. */
export const windowMillis = 60_000;

/** Polls the daemon's status and keeps each index's recent samples. It fires "change" after every attempt. */
class Monitor extends EventTarget {
  /** A Map from name to status, and undefined until the first answer. */
  indexes;
  version = "";
  error;
  #samples = new Map();

  async run() {
    for (;;) {
      if (!document.hidden || !this.indexes) await this.poll();
      await new Promise((resolve) => setTimeout(resolve, intervalMillis));
    }
  }

  async poll() {
    try {
      const status = await request("_sluice/status", { signal: AbortSignal.timeout(timeoutMillis) });
      this.indexes = new Map(Object.entries(status.indexes));
      this.version = status.version;
      this.error = undefined;
      this.indexes.forEach((index, name) => this.#record(name, index));
    } catch (error) {
      this.error = error;
    }
    this.dispatchEvent(new Event("change"));
  }

  samples(name) {
    return this.#samples.get(name) ?? [];
  }

  #record(name, status) {
    const time = performance.now();
    const sent = (s) => (s?.totals?.written ?? 0) + (s?.totals?.deleted ?? 0);
    const samples = this.samples(name).filter((sample) => sample.time > time - windowMillis);
    const last = samples.at(-1);
    if (last && time - last.time < intervalMillis / 2) return; // too close together to give a rate
    const total = sent(status);
    // The totals start again when the daemon does.
    const rate = last && total >= last.total ? ((total - last.total) * 1000) / (time - last.time) : undefined;
    this.#samples.set(name, [...samples, { time, total, rate, lag: status.lag_seconds }]);
  }
}

export const monitor = new Monitor();
