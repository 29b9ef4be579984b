// Everything on the page is built here from nodes and text. No string is ever parsed as markup.

/** Returns an element. The tag may carry classes, as in "p.notice.bad". Children that are null or false are skipped. */
export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length > 0) element.classList.add(...classes);
  return fill(setAttributes(element, attributes), ...children);
}

export function svg(name, attributes) {
  return setAttributes(document.createElementNS("http://www.w3.org/2000/svg", name), attributes);
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** Like fill, but leaves alone the children that would not change, so that they keep the focus and the selection. */
export function refresh(element, ...children) {
  const wanted = [...fill(document.createDocumentFragment(), children).childNodes];
  const old = [...element.childNodes];
  wanted.forEach((node, i) => {
    if (!old[i]) element.append(node);
    else if (!old[i].isEqualNode(node)) old[i].replaceWith(node);
  });
  old.slice(wanted.length).forEach((node) => node.remove());
}

export const byID = (id) => document.getElementById(id);

export const notice = (kind, ...text) => h(`p.notice.${kind}`, { role: kind === "bad" ? "alert" : "status" }, text);

export const empty = (title, hint) => h("div.empty", null, h("strong", null, title), h("p", null, hint));

export const facts = (pairs) =>
  h("dl.facts", null, pairs.filter(Boolean).map(([name, value]) => [h("dt", null, name), h("dd", null, value)]));

export const table = (className, headings, rows) =>
  h(`table.${className}`, null,
    h("thead", null, h("tr", null, headings.map((text) => h("th", { scope: "col" }, text)))),
    h("tbody", null, rows.map((cells) => h("tr", null, cells.map((cell) => h("td", null, cell))))));

/** Resolves to whether the user agreed. */
export function confirm(title, text) {
  const dialog = byID("confirm-dialog");
  fill(byID("confirm-title"), title);
  fill(byID("confirm-text"), text);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

/** Returns the listeners that call back as text is typed, but not while an input method is still composing it. */
export function onTyped(callback) {
  return {
    oninput: (event) => event.isComposing || callback(event.target.value),
    oncompositionend: (event) => callback(event.target.value),
  };
}
