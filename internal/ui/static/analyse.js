import { indexPath, latest, request } from "./api.js";
import { fill, h, notice, onTyped } from "./dom.js";
import { plural } from "./format.js";
import { remember } from "./route.js";

const analysers = [
  { name: "ik_smart", title: "As a query", hint: "Cut into the likeliest words." },
  { name: "ik_max_word", title: "As a document", hint: "Every word that finds this text." },
];

export function analyseView({ index, parameters, signal }) {
  const output = h("div.stack.wide");
  const input = h("textarea", { id: "text", rows: 3, "aria-label": "Text to analyse", ...onTyped(analyse) });
  const run = latest(signal, (error) => fill(output, notice("bad", error.message)));

  function card({ name, title, hint }, text, tokens) {
    const original = h("p.original", null, text);
    const point = ({ start_offset: start, end_offset: end }) => () =>
      fill(original, text.slice(0, start), h("mark", null, text.slice(start, end)), text.slice(end));
    return h("section.card", { "data-analyser": name },
      h("header", null, h("h2", null, title), h("span.muted", null, `${hint} ${plural(tokens.length, "token")}.`)),
      original,
      h("ol.tokens", { onpointerleave: () => fill(original, text) }, tokens.map((token) =>
        h("li", { onpointerenter: point(token) }, h("span", null, token.token), h("small", null, `${token.start_offset}–${token.end_offset}`)))));
  }

  function analyse(text) {
    remember({ text });
    run(async (signal) => {
      const cards = text.trim() === "" ? [] : analysers.map(async (analyser) => {
        const { tokens } = await request(indexPath(index, "_analyze"), { body: { analyzer: analyser.name, text }, signal });
        return card(analyser, text, tokens);
      });
      fill(output, await Promise.all(cards));
    });
  }

  input.value = parameters.get("text") ?? "南京市长江大桥 Wireless Headphones ５Ｇ手机";
  analyse(input.value);
  return { element: h("div.stack.wide", null, input, output) };
}
