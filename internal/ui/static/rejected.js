import { adminPath, latest, request } from "./api.js";
import { empty, fill, h, notice, table } from "./dom.js";
import { count, moment, plural } from "./format.js";

const mostShown = 500;

export function rejectedView({ index, signal }) {
  const element = h("div.stack");
  const run = latest(signal, (error) => fill(element, notice("bad", error.message)));
  let shownCount;

  async function load(signal, message) {
    const rejected = (await request(adminPath(index, "rejected"), { signal })).rejected ?? [];
    if (rejected.length === 0) {
      fill(element, empty("No rejected documents", "A row that cannot become a document is listed here, with the reason."));
      return;
    }
    fill(element, message, h("section.card", null,
      h("header", null, h("h2", null, plural(rejected.length, "document")), h("button", { id: "retry", onclick: () => run(retry) }, "Try them again")),
      h("p.muted", null, "Each is also tried again when its row changes.", rejected.length > mostShown && ` These are the first ${count(mostShown)}.`),
      table("rejected", ["Id", "Reason", "When"], rejected.slice(0, mostShown).map(({ id, reason, at }) => [h("code", null, id), reason, moment(at)]))));
  }

  async function retry(signal) {
    await request(adminPath(index, "rejected/retry"), { method: "POST", signal });
    await load(signal, notice("info", "They are being tried again. Those that still fail stay on the list."));
  }

  return {
    element,
    update(status) {
      if (status.rejected !== shownCount) run(load);
      shownCount = status.rejected;
    },
  };
}
