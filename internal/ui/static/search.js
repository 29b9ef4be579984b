import { fieldsOf, indexPath, latest, request } from "./api.js";
import { empty, fill, h, notice, onTyped } from "./dom.js";
import { count, plural } from "./format.js";
import { hitCards } from "./hit.js";
import { commands, elasticsearchBody, lastPage, pageSize, readSearch, searchParameters } from "./query.js";
import { remember } from "./route.js";

const mostFacets = 8;
const sortableTypes = ["long", "unsigned_long", "scaled_float", "double", "date"];

function facetFields(fields) {
  const indexed = fields.filter((f) => f.index !== false && f.name !== "id");
  return [
    ...indexed.filter((f) => f.type === "keyword" || f.type === "boolean").map((f) => f.name),
    ...indexed.filter((f) => f.fields?.keyword).map((f) => `${f.name}.keyword`),
  ].slice(0, mostFacets);
}

const labelOf = (field) => field.replace(/\.keyword$/, "");

/** The search as a command, in either dialect. */
function requestPanel(index) {
  const text = h("pre", { id: "command", tabindex: 0 });
  const dialect = h("select", { id: "dialect", "aria-label": "Dialect", onchange: () => draw() }, Object.keys(commands).map((name) => h("option", null, name)));
  const copy = h("button", {
    async onclick() {
      getSelection().selectAllChildren(text);
      if (!navigator.clipboard) return; // plain HTTP has none, so the text stays selected
      await navigator.clipboard.writeText(text.textContent);
      fill(copy, "Copied");
    },
  });
  let shown = [];
  function draw() {
    fill(text, commands[dialect.value](index, ...shown));
    fill(copy, "Copy");
  }
  return {
    element: h("section.card", { id: "request", hidden: true }, h("header", null, h("h2", null, "Request"), h("div.buttons", null, dialect, copy)), text),
    show(search, facets) {
      shown = [search, facets];
      draw();
    },
  };
}

class SearchView {
  #index;
  #search;
  #fields;
  #run;
  #ready;
  #panel;
  #facets = h("aside.facets", { "aria-label": "Facets" });
  #summary = h("div.summary", { role: "status" });
  #problem = h("div.stack");
  #hits = h("ol.hits");
  #pager = h("nav.pager", { "aria-label": "Pages" });
  #sort = h("select", { id: "sort", "aria-label": "Order", onchange: () => this.#change({ sort: this.#sort.value }) }, h("option", { value: "" }, "Best match"));

  constructor({ index, parameters, signal }) {
    this.#index = index;
    this.#search = readSearch(parameters);
    this.#panel = requestPanel(index);
    this.#run = latest(signal, (error) => {
      fill(this.#problem, notice(error.status === 400 ? "warn" : "bad", error.message));
      this.element.dataset.stale = "";
    });
    const input = h("input", {
      id: "query", type: "search", value: this.#search.text, autocomplete: "off", spellcheck: "false", "aria-label": "Query",
      placeholder: 'Words, "a phrase", field:value, price:[10 TO 99]', ...onTyped((text) => this.#change({ text }, false)),
    });
    const toggle = h("button", {
      id: "show-request", type: "button", "aria-expanded": "false",
      onclick: () => (toggle.ariaExpanded = String(!this.#panel.element.toggleAttribute("hidden"))),
    }, "Request");
    const onsubmit = (event) => {
      event.preventDefault();
      this.#load();
    };
    this.element = h("div.stack.search", null,
      h("form.searchbar", { role: "search", onsubmit }, input, this.#sort, toggle),
      this.#problem,
      this.#panel.element,
      h("div.results", null, h("div.stack", null, this.#summary, this.#hits, this.#pager), this.#facets));
  }

  /** Searches when the view opens, and again once a first snapshot is complete. */
  update({ ready }) {
    if (ready !== this.#ready) this.#load();
    this.#ready = ready;
  }

  #change(changes, newEntry = true) {
    this.#search = { ...this.#search, page: 1, ...changes };
    remember(searchParameters(this.#search), { newEntry });
    this.#load();
  }

  #load() {
    this.#run(async (signal) => {
      if (!this.#fields) this.#learn(await fieldsOf(this.#index, signal));
      const facets = facetFields(this.#fields);
      this.#panel.show(this.#search, facets);
      this.#draw(await request(indexPath(this.#index, "_search"), { body: elasticsearchBody(this.#search, facets), signal, exact: true }));
    });
  }

  #learn(fields) {
    this.#fields = fields;
    for (const { name } of fields.filter((f) => sortableTypes.includes(f.type) && f.index !== false)) {
      this.#sort.append(h("option", { value: `${name}:asc` }, `${name} ↑`), h("option", { value: `${name}:desc` }, `${name} ↓`));
    }
    this.#sort.value = this.#search.sort;
  }

  #draw({ took, hits, aggregations = {} }) {
    const focused = document.activeElement.dataset.key;
    const total = hits.total.value;
    delete this.element.dataset.stale;
    fill(this.#problem);
    fill(this.#summary,
      h("strong", { id: "total" }, plural(total, "document")),
      h("span.muted", null, took > 0 ? `in ${took} ms` : "in under 1 ms"),
      this.#search.filters.map((filter) =>
        h("button.chip", { onclick: () => this.#toggle(filter), title: "Remove this filter" }, `${labelOf(filter.field)}: ${filter.value} ×`)));
    fill(this.#hits, hitCards(hits.hits, this.#fields),
      total === 0 && h("li", null, empty("Nothing matches", "Every word must match. Analyse shows how a text is cut into words.")));
    fill(this.#facets, Object.entries(aggregations).map(([field, { buckets }]) => this.#facet(field, buckets)));
    this.#drawPager(Math.min(Math.ceil(total / pageSize), lastPage));
    if (focused) this.element.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }

  #has = ({ field, value }) => this.#search.filters.some((f) => f.field === field && f.value === value);

  #toggle(filter) {
    const others = this.#search.filters.filter((f) => f.field !== filter.field || f.value !== filter.value);
    this.#change({ filters: this.#has(filter) ? others : [...others, filter] });
  }

  /** A field in which no two documents agree is no use as a facet. */
  #facet(field, buckets) {
    if (!buckets.some((bucket) => bucket.doc_count > 1)) return null;
    return h("section", { "data-facet": field }, h("h2", null, labelOf(field)), buckets.map((bucket) => {
      const filter = { field, value: bucket.key_as_string ?? bucket.key };
      const button = h("button", {
        "aria-pressed": String(this.#has(filter)), "data-key": `${field}=${filter.value}`, title: filter.value, onclick: () => this.#toggle(filter),
      }, h("span", null, filter.value || "(empty)"), h("small", null, count(bucket.doc_count)));
      button.style.setProperty("--share", `${(100 * bucket.doc_count) / buckets[0].doc_count}%`);
      return button;
    }));
  }

  #drawPager(pages) {
    const { page } = this.#search;
    const turn = (id, label, to) => h("button", {
      id, "data-key": id, disabled: to < 1 || to > pages,
      onclick: () => {
        this.#change({ page: to });
        scrollTo(0, 0);
      },
    }, label);
    fill(this.#pager, (pages > 1 || page > 1) && [
      turn("previous", "← Previous", Math.min(page - 1, pages)),
      h("span.muted", null, `Page ${count(page)} of ${count(pages)}`),
      turn("next", "Next →", page + 1),
    ]);
  }
}

export const searchView = (context) => new SearchView(context);
