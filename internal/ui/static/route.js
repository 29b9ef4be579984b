// The address holds all that a view shows, so that it can be shared: #/INDEX/VIEW?PARAMETERS.

export function currentRoute() {
  const url = new URL(location.hash.slice(1).replace(/^\/*/, "/"), "http://route.invalid");
  const [, index, view] = url.pathname.split("/");
  // Unlike decodeURIComponent, this does not throw on a stray percent sign.
  return { index: new URLSearchParams(`=${index}`).get(""), view: view || "status", parameters: url.searchParams };
}

export function href(index, view, parameters) {
  const query = new URLSearchParams(parameters).toString();
  return `#/${encodeURIComponent(index)}/${view}${query && `?${query}`}`;
}

/** Records a view's parameters in the address, without opening the view again. */
export function remember(parameters, { newEntry = false } = {}) {
  const { index, view } = currentRoute();
  history[newEntry ? "pushState" : "replaceState"](null, "", href(index, view, parameters));
}
