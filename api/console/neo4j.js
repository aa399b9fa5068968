// Links that open a query of the analysts' kit in Neo4j Browser.

import { call, session } from "./api.js";
import { h } from "./dom.js";
import { href, route } from "./route.js";

let kit;

// Browser cuts a query at & or #, so they go in as Cypher escapes.
const literal = (value) =>
  JSON.stringify(value ?? null)
    .replaceAll("&", "\\u0026")
    .replaceAll("#", "\\u0023");

export async function browserLink(name, given) {
  const { browser } = session.me;
  if (!browser) return h("a.button", { href: href("health") }, "Neo4j Browser…");
  kit ??= await call("GET", "/kit/queries.json");
  const { query, parameters } = kit.find((each) => each.name.endsWith(name));
  const values = { ...parameters, space: route.space, ...given };
  // Browser draws nothing for a script that starts with :param, so the values go into the query.
  const filled = query.replace(/\$(\w+)/g, (_, parameter) => literal(values[parameter]));
  const address = `${browser.url}/browser/?dbms=${encodeURIComponent(browser.dbms)}&cmd=edit&arg=${encodeURIComponent(filled)}`;
  return h("a.button", { href: address, target: "_blank", rel: "noreferrer" }, "Open in Neo4j Browser");
}
