// The queue of conflicts and held claims, each beside its evidence.

import { get, mayWrite, one } from "../api.js";
import { card } from "../charts/lineage.js";
import { timeline } from "../charts/timeline.js";
import { approve, correct, keep, reject } from "../decisions.js";
import { clip, count, h, put, spaced } from "../dom.js";
import { slotOf, words } from "../items.js";
import { badge, button, empty, heading, later } from "../parts.js";
import { href, route } from "../route.js";
import { moment } from "../time.js";

const PAGE = 50;
const ABOUT = {
  rival_values: "These cannot both hold, and their dates do not say which does.",
  end_at_start: "It is said to end just where it starts.",
  rival_successors: "Both claim to replace the same item.",
  rival_memories: "These may contradict each other.",
  undeclared_predicate:
    "The space has not said whether this has one value at a time. “Newer” declares one, and “both” many.",
};
// Where the reviewer was, so that the next entry is chosen once one is settled.
let place = 0;

async function evidence(id, ...actions) {
  const lineage = await get(one("/lineage", id), { depth: 3, limit: 50 });
  const [root] = lineage.nodes;
  const behind = new Set([id]);
  const onward = new Set(["DERIVED_FROM", "SUPPORTED_BY"]);
  for (const edge of lineage.edges) if (behind.has(edge.from) && onward.has(edge.type)) behind.add(edge.to);
  const cards = lineage.nodes
    .filter((node) => behind.has(node.id))
    .slice(0, 4)
    .map((node) => card(node, lineage));
  const side = (name) =>
    h(
      "section.side",
      { "aria-label": name },
      h("h3", name),
      cards,
      h(
        "div.actions",
        actions.map((make) => make(root, lineage)),
      ),
    );
  return { root, side };
}

async function conflictSides(conflict) {
  const rejecting = (claim) => mayWrite("reviewer") && button("Reject this…", () => reject([claim.id]));
  const holds = (claim, { edges }) =>
    edges.filter((edge) => edge.to === claim.id && edge.type === "SUPPORTED_BY").length === 1;
  const correcting = (claim, lineage) =>
    mayWrite("reviewer") && holds(claim, lineage) && button("Correct this…", () => correct(claim));
  const ids = conflict.claims.toSorted();
  const sides = await Promise.all([...new Set([ids[0], ids.at(-1)])].map((id) => evidence(id, rejecting, correcting)));
  if (conflict.kind === "rival_memories") sides.sort((a, b) => moment(a.root.valid_from) - moment(b.root.valid_from));
  return { root: sides[0].root, elements: sides.map((each, index) => each.side(index ? "Newer" : "Older")) };
}

async function heldSides(claim) {
  const slot = slotOf(claim);
  const [proposed, standing] = await Promise.all([
    evidence(claim.id),
    slot &&
      get(slot.topic ? "/memories" : "/knowledge", {
        ...slot,
        valid_at: claim.valid_from ?? new Date(moment(claim.valid_to) - 1).toISOString(),
        limit: 2,
      }),
  ]);
  const [believed] = standing?.items ?? [];
  const other = believed
    ? (await evidence(believed.id)).side("Believed")
    : h("section.side", h("h3", "Believed"), empty("Nothing", "Nothing of the kind held where it starts."));
  return { root: claim, elements: [other, proposed.side("Proposed")] };
}

async function detail(entry) {
  const { root, elements } = await (entry.type === "conflict" ? conflictSides : heldSides)(entry);
  const page = slotOf(root) && (await get("/timeline", { ...slotOf(root), limit: 50 }));
  const more =
    entry.claims?.length > 2 && h("a", { href: href("item", entry.id) }, ` See all ${entry.claims.length} claims.`);
  return [
    h("p", ABOUT[entry.kind] ?? `Held: ${entry.held}`, more),
    h("div.sides", elements),
    page?.items.length > 0 && [h("h3", "Timeline now"), timeline(page.items, page)],
  ];
}

function decisions(entries) {
  const ids = (test) => entries.filter(test).map((each) => each.id);
  const [held, conflicts] = [ids((each) => each.type === "claim"), ids((each) => each.type === "conflict")];
  const kinds = entries.map((each) => each.kind).filter(Boolean);
  return [
    held.length > 0 &&
      mayWrite("reviewer") && [
        button("Approve", () => approve(held), "button.primary", "a"),
        button("Reject", () => reject(held), "button", "r"),
        entries.length === 1 && entries[0].predicate && button("Correct", () => correct(entries[0]), "button", "c"),
      ],
    conflicts.length > 0 &&
      mayWrite("writer") && [
        !kinds.includes("undeclared_predicate") && button("Keep older", () => keep(conflicts, "older"), "button", "o"),
        button("Keep newer", () => keep(conflicts, "newer"), "button", "n"),
        kinds.every((kind) => ["rival_memories", "undeclared_predicate"].includes(kind)) &&
          button("Keep both", () => keep(conflicts, "both"), "button", "b"),
      ],
  ];
}

async function load() {
  const pages = await Promise.all(["/conflicts", "/held"].map((path) => get(path, { limit: PAGE })));
  const entries = pages.flatMap((page) => page.items);
  if (route.id && !entries.some((each) => each.id === route.id)) {
    const { item } = await get(one("/items", route.id));
    if (item.status === "held" || (item.type === "conflict" && !item.recorded_to)) entries.unshift(item);
  }
  return { entries, more: pages.some((page) => page.next) };
}

export default async function review() {
  const { entries, more } = await load();
  const top = heading(
    "Review",
    entries.length > 0 && `${more ? "The oldest " : ""}${count(entries.length, "item")} to decide.`,
  );
  if (!entries.length)
    return [
      top,
      h(
        "div.panel",
        empty("Nothing waits for review", "Conflicts, and claims from sources that are not trusted, appear here."),
      ),
    ];

  const [toolbar, pane] = [h("div.actions.toolbar"), h("div")];
  const boxes = entries.map((entry) =>
    h("input", { type: "checkbox", "aria-label": `Select ${clip(words(entry), 80)}`, onchange: offer }),
  );
  const rows = entries.map((entry, index) => {
    const name = h("span.words", clip(words(entry), 90));
    if (entry.claims && !entry.predicate)
      get(one("/items", entry.claims[0])).then(
        ({ item }) => put(name, clip(words(item), 90)),
        () => {},
      );
    const kind = entry.kind ? badge(spaced(entry.kind), "contested") : badge("held", "held");
    return h("li", boxes[index], h("button.plain", { type: "button", onclick: () => choose(index) }, name, kind));
  });

  function offer() {
    const ticked = entries.filter((_, index) => boxes[index].checked);
    put(
      toolbar,
      ticked.length > 0 && h("strong", `${ticked.length} selected`),
      decisions(ticked.length ? ticked : [entries[place]]),
    );
  }

  function choose(index) {
    place = Math.max(0, Math.min(index, entries.length - 1));
    rows.forEach((row, each) => row.setAttribute("aria-current", each === place));
    rows[place].scrollIntoView({ block: "nearest" });
    history.replaceState(null, "", href("review", entries[place].id));
    route.id = entries[place].id;
    put(
      pane,
      later(() => detail(entries[place])),
    );
    offer();
  }

  function tick(which, checked) {
    for (const box of which) box.checked = checked;
    offer();
  }

  const named = entries.findIndex((each) => each.id === route.id);
  choose(named >= 0 ? named : route.id ? place : 0);
  const keys = h(
    "div.actions.keys",
    button("Next", () => choose(place + 1), "button.plain", "j"),
    button("Back", () => choose(place - 1), "button.plain", "k"),
    button("Select", () => tick([boxes[place]], !boxes[place].checked), "button.plain", "x"),
    button("All", () => tick(boxes, !boxes.every((box) => box.checked)), "button.plain", "*"),
  );
  return [
    top,
    h(
      "div.review",
      h("section.panel.queue", { "aria-label": "Queue" }, keys, h("ul", rows)),
      h("section.panel", { "aria-label": "Evidence" }, toolbar, pane),
    ),
  ];
}
