// A search as the page holds it, and as each dialect spells it.

import { hasKey, indexPath, urlOf } from "./api.js";

export const pageSize = 10;
/** Elasticsearch's API pages no further than 10,000 documents. */
export const lastPage = 10_000 / pageSize;
export const facetSize = 8;

/** Reads a search from the address: q, page, sort as "FIELD:desc", and each filter as f.FIELD=VALUE. */
export function readSearch(parameters) {
  return {
    text: parameters.get("q") ?? "",
    page: Math.min(Math.max(Number.parseInt(parameters.get("page"), 10) || 1, 1), lastPage),
    sort: parameters.get("sort") ?? "",
    filters: [...parameters].filter(([name]) => name.startsWith("f.")).map(([name, value]) => ({ field: name.slice(2), value })),
  };
}

export function searchParameters({ text, page, sort, filters }) {
  return [
    text && ["q", text],
    ...filters.map(({ field, value }) => [`f.${field}`, value]),
    sort && ["sort", sort],
    page > 1 && ["page", page],
  ].filter(Boolean);
}

const splitSort = (sort) => sort.split(/:(?=\w+$)/);

export function elasticsearchBody({ text, page, sort, filters }, facets) {
  const typed = text.trim() !== "";
  const match = typed ? { query_string: { query: text, default_operator: "AND" } } : { match_all: {} };
  const filter = filters.map(({ field, value }) => ({ term: { [field]: value } }));
  return {
    query: filter.length > 0 ? { bool: { must: match, filter } } : match,
    from: (page - 1) * pageSize,
    size: pageSize,
    sort: sort ? [Object.fromEntries([splitSort(sort)])] : undefined,
    highlight: typed ? { encoder: "html", fields: { "*": {} } } : undefined,
    aggs: facets.length > 0 ? Object.fromEntries(facets.map((field) => [field, { terms: { field, size: facetSize } }])) : undefined,
    track_total_hits: true,
  };
}

function solrParameters({ text, page, sort, filters }, facets) {
  const typed = text.trim() !== "";
  return [
    ...(typed ? [`q=${text}`, "q.op=AND", "hl=true", "hl.fl=*"] : ["q=*:*"]),
    ...filters.map(({ field, value }) => `fq={!term f=${field}}${value}`),
    ...(sort ? [`sort=${splitSort(sort).join(" ")}`] : []),
    `start=${(page - 1) * pageSize}`,
    `rows=${pageSize}`,
    ...(facets.length > 0 ? ["facet=true", "facet.mincount=1", `facet.limit=${facetSize}`] : []),
    ...facets.map((field) => `facet.field=${field}`),
  ];
}

/** Quotes text for a POSIX shell. Facet values come from the rows, and must stay text there too. */
const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

function curl(path, options) {
  const key = hasKey() ? ['-H "Authorization: Bearer $SLUICE_KEY"'] : [];
  return [`curl -s ${quote(urlOf(path))}`, ...key, ...options].join(" \\\n  ");
}

/** The command that sends the search, by dialect. */
export const commands = {
  Elasticsearch(index, search, facets) {
    const members = Object.entries(elasticsearchBody(search, facets)).filter(([, value]) => value !== undefined);
    const body = `{\n${members.map(([name, value]) => `    "${name}": ${JSON.stringify(value)}`).join(",\n")}\n  }`;
    return curl(indexPath(index, "_search"), ["-H 'Content-Type: application/json'", `-d ${quote(body)}`]);
  },
  Solr(index, search, facets) {
    return curl(`solr/${indexPath(index, "select")}`, solrParameters(search, facets).map((parameter) => `--data-urlencode ${quote(parameter)}`));
  },
};
