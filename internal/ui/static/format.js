const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (n) => whole.format(n);
export const compact = (n) => short.format(n);
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const moment = (text) => new Date(text).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function duration(seconds) {
  if (seconds < 0.9995) return `${count(seconds * 1000)} ms`;
  if (seconds < 120) return `${compact(seconds)} s`;
  if (seconds < 7200) return `${count(seconds / 60)} min`;
  return `${compact(seconds / 3600)} h`;
}

export function bytes(n) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(n, 1)) / 3), units.length - 1);
  return `${compact(n / 1000 ** power)} ${units[power]}`;
}
