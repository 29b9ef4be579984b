import { fill, h } from "./dom.js";

const longestValue = 240;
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

/** One result. Its first text is the title, other texts are lines of their own, and the rest is packed below. */
export function hitCard({ _id: id, _source: source, highlight = {} }, fields) {
  const isText = (name) => typeof source[name] === "string" && fields.some((f) => f.name === name && f.type === "text");
  const names = Object.keys(source).filter((name) => name !== "id");
  const title = names.find((name) => isText(name) && /title|name|subject/i.test(name)) ?? names.find(isText);
  const isProse = (name) => isText(name) && source[name].length > 16;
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
