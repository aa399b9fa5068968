// The address holds the whole state of a view: #/space/view/id?valid_at=…&known_at=…

export const route = { space: "", view: "", id: "", query: {} };

export function readAddress() {
  const address = new URL(location.hash.slice(1).replace(/^\/*/, "/"), location.origin);
  const [space = "", view, ...id] = address.pathname.slice(1).split("/").map(decoded);
  const query = Object.fromEntries(address.searchParams);
  Object.assign(route, { space, view: view || "search", id: id.join("/"), query });
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export const times = () => ({ valid_at: route.query.valid_at, known_at: route.query.known_at });

export function queryString(fields) {
  const text = String(new URLSearchParams(Object.entries(fields).filter(([, value]) => value != null && value !== "")));
  return text && `?${text}`;
}

// The two times go with the reader from view to view.
export function href(view, id, query = {}, space = route.space) {
  const path = [space, view, id].filter(Boolean).map(encodeURIComponent).join("/");
  return `#/${path}${queryString({ ...times(), ...query })}`;
}

export const here = (changes) => href(route.view, route.id, { ...route.query, ...changes });
export const refresh = () => dispatchEvent(new Event("hashchange"));

export function go(address) {
  if (address === location.hash) refresh();
  else location.hash = address;
}
