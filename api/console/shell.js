// What surrounds every view: the way to the others, and the two time controls.

import { has, session, signOut } from "./api.js";
import { h } from "./dom.js";
import { button } from "./parts.js";
import { go, here, href, readAddress, route } from "./route.js";
import { daysAgo } from "./time.js";

const PAGES = [
  ["search", "Search", "reader"],
  ["review", "Review", "reader"],
  ["journal", "Journal", "reader"],
  ["diff", "Diff", "reader"],
  ["sessions", "Sessions", "reader"],
  ["curation", "Curation", "reader"],
  ["jobs", "Jobs", "reader"],
  ["erasures", "Erasures", "reviewer"],
  ["keys", "Keys", "admin"],
  ["health", "Health", "reader"],
];
const RECENT = { Yesterday: 1, "A week ago": 7, "A month ago": 30, "A year ago": 365 };

// Setting a time draws the page anew, which would swallow the click that took the focus away.
function afterAnyClick(action) {
  const act = () => {
    readAddress();
    action();
  };
  if (document.querySelector("a:active, button:active"))
    addEventListener("pointerup", () => setTimeout(act, 30), { once: true });
  else act();
}

function timeControl(name, label) {
  const value = route.query[name];
  const set = (text) => go(here({ [name]: text.trim().toLowerCase() === "now" ? "" : text.trim() }));
  const title = "A year, a month (2024-03), a day (2024-03-14) or a time";
  const input = h("input", {
    id: name,
    value,
    placeholder: "now",
    list: "recent",
    title,
    autocomplete: "off",
    onchange: () => afterAnyClick(() => set(input.value)),
  });
  const reset =
    value && h("button", { type: "button", "aria-label": `Set “${label}” to now`, onclick: () => set("") }, "×");
  return h(`div.clock.${value ? "set" : ""}`, h("label", { for: name }, label), input, reset);
}

export function shell(spaces, main) {
  const onchange = (event) => go(href("search", "", {}, event.target.value));
  const names = [...new Set([...spaces.map((each) => each.name), route.space])].filter(Boolean);
  const picker = h(
    "select",
    { id: "space", "aria-label": "Space", onchange },
    names.map((name) => h("option", { selected: name === route.space }, name)),
  );
  const current = ["entity", "item"].includes(route.view) ? "search" : route.view;
  const links = PAGES.filter(([, , role]) => has(role)).map(([view, label]) =>
    h("a", { href: href(view), "aria-current": view === current && "page" }, label),
  );
  return [
    h("button.skip", { onclick: () => main.focus() }, "Skip to the content"),
    h(
      "aside",
      h("div.brand", h("img", { src: "icon.svg", alt: "" }), "Erstwhile"),
      picker,
      h("nav", { "aria-label": "Views" }, links),
      h(
        "div.user",
        h("span.quiet", { title: session.me.key }, session.me.role),
        button("Sign out", signOut, "button.plain"),
      ),
    ),
    h(
      "div.page",
      h(
        "div.clocks",
        timeControl("valid_at", "True at"),
        timeControl("known_at", "Known at"),
        h(
          "datalist",
          { id: "recent" },
          Object.entries(RECENT).map(([label, days]) => h("option", { value: daysAgo(days) }, label)),
        ),
        h(
          "span.quiet",
          route.query.known_at
            ? "This is the record as it stood then. It cannot be changed."
            : `Times are in ${session.space?.time_zone ?? "UTC"}.`,
        ),
      ),
      main,
    ),
  ];
}
