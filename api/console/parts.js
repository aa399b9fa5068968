// The pieces that views are made of.

import { h, put } from "./dom.js";
import { go, here, route } from "./route.js";

export const badge = (text, tone = "") => h(`span.badge.${tone}`, text);
export const empty = (heading, hint) => h("div.empty", h("strong", heading), hint && h("p", hint));
const loading = () => h("div.loading", { "aria-busy": "true", "aria-label": "Loading" }, h("i"), h("i"), h("i"));
export const panel = (title, ...content) => h("section.panel", { "aria-label": title }, h("h2", title), content);
export const heading = (title, about, ...actions) =>
  h("header.heading", h("div", h("h1", title), about && h("p.quiet", about)), h("div.actions", actions));
export const field = (label, input) => h("label.field", h("span", label), input);
export const details = (pairs) =>
  h(
    "dl",
    Object.entries(pairs).map(([name, value]) => (value || value === 0) && [h("dt", name), h("dd", value)]),
  );

export function failure(error, retry) {
  const message = error.message.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
  return h(
    "div.failure",
    { role: "alert" },
    h("span", message),
    retry && h("button", { type: "button", onclick: retry }, "Try again"),
  );
}

let toastTimer;
export function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), 5000);
}

// The tag may have classes. The button is disabled until its action is over.
export function button(label, action, tag = "button", key = undefined) {
  const onclick = async () => {
    made.disabled = true;
    try {
      await action();
    } catch (error) {
      toast(error.message);
    }
    made.disabled = false;
  };
  const made = h(
    tag,
    { type: "button", onclick, "aria-keyshortcuts": key },
    label,
    key && h("kbd", { "aria-hidden": "true" }, key),
  );
  return made;
}

// Each part of a page loads, or fails, by itself.
export function later(load) {
  const box = h("div.later");
  const attempt = async () => {
    put(box, loading());
    try {
      put(box, await load());
    } catch (error) {
      put(box, failure(error, attempt));
    }
  };
  attempt();
  return box;
}

// `load` takes a cursor. `show` is given all the items so far.
export function paged(load, show, whenEmpty) {
  return later(async () => {
    const box = h("div.paged", { tabindex: -1 });
    const items = [];
    const more = async (cursor) => {
      const page = await load(cursor);
      items.push(...page.items);
      put(
        box,
        items.length ? show(items, page) : whenEmpty,
        page.next && button("Show more", () => more(page.next), "button.more"),
      );
      if (cursor) (box.querySelector(".more") ?? box).focus({ preventScroll: true });
    };
    await more();
    return box;
  });
}

export function table(headings, rows) {
  const head = h(
    "thead",
    h(
      "tr",
      headings.map((each) => h("th", { scope: "col" }, each)),
    ),
  );
  return h(
    "div.scroll",
    { tabindex: 0 },
    h(
      "table",
      head,
      h(
        "tbody",
        rows.map((row) =>
          h(
            "tr",
            row.map((cell) => h("td", cell)),
          ),
        ),
      ),
    ),
  );
}

export const textInput = (name, more = {}) =>
  h("input", { name, value: route.query[name], autocomplete: "off", ...more });
export const choice = (name, options, chosen = route.query[name]) =>
  h(
    "select",
    { name },
    Object.entries(options).map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

// A form whose fields are the view's parameters.
export function filters(action, ...fields) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(here(Object.fromEntries([...new FormData(event.target)].map(([name, value]) => [name, value.trim()]))));
  };
  return h("form.filters", { onsubmit }, fields, h("button.primary", action));
}

// `submit` gets the form's fields. If it throws, the dialog stays open and says why.
export function dialog(title, content, action, submit, tone = "primary") {
  const problem = h("div");
  const confirm = h(`button.${tone}`, action);
  const onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      box.close();
    } catch (error) {
      put(problem, failure(error));
      confirm.disabled = false;
    }
  };
  const footer = h(
    "footer",
    button("Cancel", () => box.close()),
    confirm,
  );
  const box = h(
    "dialog",
    { "aria-label": title, onclose: () => box.remove() },
    h("form", { onsubmit }, h("h2", title), content, problem, footer),
  );
  document.body.append(box);
  box.showModal();
}
