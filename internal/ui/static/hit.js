import { fill, h } from "./dom.js";

const longestValue = 240;
const longestPacked = 15;
const mostValues = 12;
const entities = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

function unescapeHTML(text) {
  return text.replace(/&(?:#x([\da-f]+)|#(\d+)|(lt|gt|amp|quot|apos));/gi, (_, hex, decimal, name) =>
    name ? entities[name.toLowerCase()] : String.fromCodePoint(hex ? Number.parseInt(hex, 16) : Number(decimal)));
}

/** A fragment is escaped text in which only <em> is markup. */
const marked = (fragment) => fragment.split(/<\/?em>/).map((part, i) => (i % 2 ? h("mark", null, unescapeHTML(part)) : unescapeHTML(part)));

function plain(value) {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.length > longestValue ? `${text.slice(0, longestValue).toWellFormed()}…` : text;
}

function show(value, fragments) {
  if (!Array.isArray(value)) {
    return fragments ? fragments.map((fragment, i) => [i > 0 && " … ", marked(fragment)]) : plain(value);
  }
  const byText = new Map(fragments?.map((fragment) => [unescapeHTML(fragment.replace(/<\/?em>/g, "")), fragment]));
  return [
    value.slice(0, mostValues).map((item) => h("span.value", null, byText.has(item) ? marked(byText.get(item)) : plain(item))),
    value.length > mostValues && h("span.muted", null, `and ${value.length - mostValues} more`),
  ];
}

/** Lays a page of results out alike: one text is the title, long texts get a line each, and the rest is packed below. */
export function hitCards(hits, fields) {
  const longest = (name) => Math.max(0, ...hits.map(({ _source: source }) => (typeof source[name] === "string" ? source[name].length : 0)));
  const texts = fields.filter((f) => f.type === "text" && longest(f.name) > 0).map((f) => f.name);
  const title = texts.find((name) => /title|name|subject/i.test(name)) ?? texts[0];
  const prose = texts.filter((name) => longest(name) > longestPacked);
  return hits.map((hit) => hitCard(hit, Object.hasOwn(hit._source, title) ? title : undefined, prose));
}

function hitCard({ _id: id, _source: source, highlight = {} }, title, prose) {
  const names = Object.keys(source).filter((name) => name !== "id");
  const isProse = (name) => prose.includes(name);
  const value = (name) => show(source[name], Object.hasOwn(highlight, name) ? highlight[name] : undefined);
  const rest = names.filter((name) => name !== title);

  const json = h("pre", { hidden: true });
  const toggle = h("button.quiet", {
    "aria-expanded": "false",
    onclick() {
      fill(json, JSON.stringify(source, null, 2)).hidden = !json.hidden;
      toggle.ariaExpanded = String(!json.hidden);
    },
  }, "JSON");
  return h("li.hit", { "data-id": id },
    h("header", null, h("h2", { title }, title ? value(title) : id), h("code", { title: "id" }, id), toggle),
    rest.filter(isProse).map((name) => h("p", { title: name }, value(name))),
    h("dl", null, rest.filter((name) => !isProse(name)).map((name) => h("div", null, h("dt", null, name), h("dd", null, value(name))))),
    json);
}
