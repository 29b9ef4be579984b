const keyItem = "sluice-key";

export const hasKey = () => Boolean(sessionStorage.getItem(keyItem));
export const setKey = (key) => sessionStorage.setItem(keyItem, key);

/** URLs are relative to the page, so that it also works behind a proxy's path prefix. */
export const urlOf = (path) => new URL(`../${path}`, document.baseURI).href;

export const indexPath = (index, route) => `${encodeURIComponent(index)}/${route}`;
export const adminPath = (index, route) => `_sluice/indexes/${indexPath(index, route)}`;

export class APIError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Calls the daemon. With exact, a number that a double would round or shorten keeps its digits. */
export async function request(path, { body, method = body ? "POST" : "GET", signal, exact } = {}) {
  const headers = {};
  if (hasKey()) headers.Authorization = `Bearer ${sessionStorage.getItem(keyItem)}`;
  if (body) headers["Content-Type"] = "application/json";
  const response = await fetch(urlOf(path), { method, headers, body: JSON.stringify(body), signal });
  const text = await response.text();
  if (!response.ok) throw new APIError(response.status, reasonIn(text) ?? `${response.status} ${response.statusText}`);
  return JSON.parse(text, exact ? keepDigits : undefined);
}

function reasonIn(text) {
  try {
    return JSON.parse(text).error.reason;
  } catch {
    return undefined; // a proxy's own page
  }
}

function keepDigits(_, value, context) {
  return typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value;
}

/** Returns a function that runs one task at a time: each call cancels the one before, and so does the signal. */
export function latest(signal, onError) {
  let running;
  return async (task) => {
    running?.abort();
    running = new AbortController();
    const either = AbortSignal.any([signal, running.signal]);
    try {
      await task(either);
    } catch (error) {
      if (!either.aborted) onError(error);
    }
  };
}

/** Resolves to the index's fields, those of nested children by their paths. */
export async function fieldsOf(index, signal) {
  const flatten = (properties, prefix) =>
    Object.entries(properties).flatMap(([name, field]) =>
      field.properties ? flatten(field.properties, `${prefix}${name}.`) : [{ ...field, name: prefix + name }]);
  const reply = await request(indexPath(index, "_mapping"), { signal });
  return flatten(reply[index].mappings.properties, "");
}
