import { analyseView } from "./analyse.js";
import { hasKey, setKey } from "./api.js";
import { byID, empty, fill, h, refresh } from "./dom.js";
import { compact } from "./format.js";
import { monitor } from "./monitor.js";
import { overview, stateBadge } from "./overview.js";
import { rejectedView } from "./rejected.js";
import { currentRoute, href } from "./route.js";
import { searchView } from "./search.js";
import { statusView } from "./status.js";

/** A view is opened with {index, parameters, signal}. It returns {element, update}, and update gets each new status. */
const tabs = [
  { name: "status", title: "Status", open: statusView },
  { name: "search", title: "Search", open: searchView, embeddedOnly: true },
  { name: "analyse", title: "Analyse", open: analyseView, embeddedOnly: true },
  { name: "rejected", title: "Rejected", open: rejectedView },
];

let shown; // {view, names, closer}

const indexNames = () => [...(monitor.indexes?.keys() ?? [])];

function createView({ index, view, parameters }, signal) {
  if (!index) return overview();
  const status = monitor.indexes.get(index);
  const tab = tabs.find(({ name }) => name === view);
  if (!status || !tab) return { element: empty("Not found", "There is no such page or index, or this key cannot read it.") };
  if (tab.embeddedOnly && status.sink !== "embedded") return { element: empty("This index is searched elsewhere", `Its documents go to ${status.sink}.`) };
  return tab.open({ index, parameters, signal });
}

function openView() {
  if (!monitor.indexes) return;
  shown?.closer.abort();
  const route = currentRoute();
  const closer = new AbortController();
  shown = { view: createView(route, closer.signal), names: indexNames().join(), closer };
  fill(byID("view"), shown.view.element);
  document.title = route.index ? `${route.index} · ${route.view} · sluice` : "sluice";
  draw();
}

function draw() {
  const { index, view } = currentRoute();
  const status = monitor.indexes.get(index);
  refresh(byID("version"), monitor.version);
  refresh(byID("indexes"),
    h("a", { href: "#/", "aria-current": !index && "page" }, "Overview"),
    h("h2", null, "Indexes"),
    [...monitor.indexes].map(([name, { state }]) =>
      h("a", { href: href(name, view), "aria-current": name === index && "page" }, h("span.dot", { "data-state": state, title: state }), name)));
  refresh(byID("heading"),
    h("div.title", null, h("h1", null, index || "Overview"), status && stateBadge(status.state)),
    status && h("nav.tabs", { "aria-label": "Views" }, tabs.map(({ name, title }) =>
      h("a", { href: href(index, name), "aria-current": name === view && "page" },
        title, name === "rejected" && status.rejected > 0 && h("small", null, compact(status.rejected))))));
  shown.view.update?.(status);
}

function askForKey(reason) {
  fill(byID("key-reason"), reason);
  byID("key-dialog").showModal();
}

let refused = false;

monitor.addEventListener("change", () => {
  const { error } = monitor;
  const needsKey = error?.status === 401;
  if (needsKey && !refused) askForKey(hasKey() ? "That key was not accepted." : "This daemon asks for one of the keys in its configuration.");
  refused = needsKey;

  byID("offline").hidden = !error;
  document.body.toggleAttribute("data-offline", Boolean(error));
  if (error) refresh(byID("offline"), error.status ? error.message : "sluice does not answer. Trying again…");
  else if (shown?.names !== indexNames().join()) openView();
  else draw();
});

byID("key-dialog").addEventListener("submit", (event) => {
  event.preventDefault();
  setKey(byID("key").value.trim());
  location.reload(); // nothing that the old key could see stays on the page
});

function toggleTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("sluice-theme", root.dataset.theme);
}

/** Opens a view at once, so that the keys which follow already reach it. */
function go(address) {
  history.pushState(null, "", address);
  openView();
}

function goToTab(name) {
  const { index, view } = currentRoute();
  const [largest = ""] = indexNames().sort((a, b) => monitor.indexes.get(b).documents - monitor.indexes.get(a).documents);
  if (!index || view !== name) go(href(index || largest, name));
}

function stepIndex(step) {
  const { index, view } = currentRoute();
  const names = indexNames();
  if (names.length > 0) go(href(names.at((names.indexOf(index) + step) % names.length), view));
}

function stepHit(step) {
  const buttons = [...document.querySelectorAll(".hit header button")];
  buttons[Math.max(buttons.indexOf(document.activeElement) + step, 0)]?.focus();
}

const shortcuts = new Map([
  ["/", () => (goToTab("search"), byID("query")?.select(), byID("query")?.focus())],
  ["0", () => go("#/")],
  ...tabs.map(({ name }, i) => [String(i + 1), () => goToTab(name)]),
  ["[", () => stepIndex(-1)],
  ["]", () => stepIndex(1)],
  ["j", () => stepHit(1)],
  ["k", () => stepHit(-1)],
  ["n", () => byID("next")?.click()],
  ["p", () => byID("previous")?.click()],
  ["t", toggleTheme],
  ["?", () => byID("help-dialog").showModal()],
]);

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  const isTyping = event.target.matches("input, textarea, select");
  const action = isTyping ? event.key === "Escape" && (() => event.target.blur()) : shortcuts.get(event.key);
  if (action) {
    event.preventDefault();
    action();
  }
});

addEventListener("hashchange", openView);
byID("theme").addEventListener("click", toggleTheme);
byID("help").addEventListener("click", shortcuts.get("?"));
byID("change-key").addEventListener("click", () => askForKey("Maintenance and rejected documents need an admin key. Leave the box empty to forget the key."));

document.documentElement.dataset.theme = localStorage.getItem("sluice-theme") ?? "";
monitor.run();
