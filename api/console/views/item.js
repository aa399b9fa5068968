// A fact, memory, claim, event or conflict: where it stands in time, why it is believed, and who was told.

import { download, get, getNow, has, mayWrite, one } from "../api.js";
import { bitemporal } from "../charts/bitemporal.js";
import { lineageGraph } from "../charts/lineage.js";
import { approve, correct, reject, reopen, retract } from "../decisions.js";
import { clip, h } from "../dom.js";
import { erase } from "../erasing.js";
import { badges, isVersion, itemList, slotOf, typeOf, words } from "../items.js";
import { browserLink } from "../neo4j.js";
import { button, empty, later, paged, panel, table } from "../parts.js";
import { here, href, route } from "../route.js";
import { period, when } from "../time.js";

const MOST_VERSIONS = 200;
const SERVED_AS = { recall: "a search result", context: "a context pack", session: "a session's briefing" };

function decisions(item) {
  const { id, type } = item;
  const stands = !item.recorded_to && type !== "conflict";
  const held = item.status === "held";
  return [
    held && mayWrite("reviewer") && button("Approve…", () => approve([id])),
    stands &&
      isVersion(item) &&
      mayWrite("writer") && [
        item.valid_to && button("Reopen…", () => reopen(item)),
        button("Correct…", () => correct(item)),
      ],
    (held || stands) && type !== "event" && mayWrite("reviewer") && button("Reject…", () => reject([id])),
    stands && (type === "event" || !has("reviewer")) && mayWrite("writer") && button("Retract…", () => retract([id])),
    type !== "conflict" && mayWrite("admin") && button("Erase…", () => erase({ ids: [id] }), "button.danger"),
  ];
}

async function picture(item, found, lineages) {
  const slot = slotOf(item);
  const page = slot && (await getNow("/history", { ...slot, limit: MOST_VERSIONS }));
  const related = slot
    ? page.items
    : (await Promise.all(lineages))
        .flatMap((each) => each.nodes)
        .filter((each) => each.type === "memory" && !each.topic && each.text === item.text);
  const versions = [
    ...new Map([...(isVersion(item) ? [item] : []), ...related].map((each) => [each.id, each])).values(),
  ];
  if (!versions.length) return empty("No version", "Nothing has been believed of this.");
  return [
    bitemporal(versions, item, found),
    page?.next && h("p.quiet.note", `Only the first ${MOST_VERSIONS} versions, and this one, are drawn.`),
  ];
}

// A version's own claims lead on to what depends on it, but are no news by themselves.
function dependents(lineage) {
  const [root] = lineage.nodes;
  const own = new Set([root.id, ...lineage.edges.filter((edge) => edge.from === root.id).map((edge) => edge.to)]);
  const nodes = lineage.nodes.filter((node) => node === root || !(isVersion(node) && node.recorded_to));
  return nodes.some((node) => !own.has(node.id))
    ? lineageGraph({ ...lineage, nodes }, "derived")
    : empty("Nothing depends on it");
}

function served(id) {
  const rows = (entries) =>
    table(
      ["Served", "To", "Key", "As"],
      entries.map((each) => [when(each.served_at), each.actor, each.key, SERVED_AS[each.kind]]),
    );
  return paged(
    (cursor) => getNow("/served", { item: id, limit: 10, cursor }),
    rows,
    empty("Nobody", "No search or context pack in the log has it."),
  );
}

export default async function itemPage() {
  const { id } = route;
  const lineages = ["sources", "derived"].map((direction) => get(one("/lineage", id), { direction, limit: 300 }));
  const [found] = await Promise.all([get(one("/items", id)), Promise.allSettled(lineages)]);
  const { item } = found;
  if (item.type === "entity") return location.replace(href("entity", id));
  const names = [
    [item.subject, item.subject_id],
    [item.object, item.object_id],
  ].filter(([name]) => name);
  const exported = (label, format) => button(label, () => download(one("/exports/lineage", id), { format }));
  const title = words(item);
  return [
    h(
      "header.heading",
      h(
        "div",
        h(
          "p.crumbs",
          h("span.type", typeOf(item)),
          badges(item, found),
          names.map(([name, key]) => h("a", { href: href("entity", key ?? name) }, name)),
        ),
        h("h1", clip(title, 140)),
        h(
          "p.quiet",
          period(item) && `True ${period(item)}. `,
          "Known from ",
          when(item.recorded_from),
          item.recorded_to && item.status !== "held" && [" to ", when(item.recorded_to)],
          ".",
        ),
      ),
      h("div.actions", decisions(item)),
    ),
    isVersion(item) &&
      item.recorded_to &&
      h(
        "p.warning",
        "This is no longer believed. ",
        h("a", { href: here({ known_at: item.recorded_from }) }, "See it as it was known then"),
        ".",
      ),
    item.status === "held" && h("p.warning", `It waits for review: ${item.held}`),
    (item.contested || (item.type === "conflict" && !item.recorded_to)) &&
      h(
        "p.warning",
        "It is contested. ",
        h("a", { href: href("review", item.conflicts?.[0] ?? id) }, "Review the conflict"),
        ".",
      ),
    title.length > 140 && panel("Text", h("p.words.long", { tabindex: 0 }, title)),
    (isVersion(item) || slotOf(item)) &&
      item.type !== "conflict" &&
      panel(
        "On both time axes",
        later(() => picture(item, found, lineages)),
      ),
    found.versions.length > 0 && panel("It supports", itemList(found.versions, found)),
    panel(
      "Lineage",
      h(
        "div.actions.corner",
        exported("Audit report", "html"),
        exported("PROV-JSON", "prov"),
        await browserLink("lineage", { id, known_at: found.known_at }),
      ),
      later(async () => lineageGraph(await lineages[0], "sources")),
    ),
    item.type !== "conflict" &&
      panel(
        "What depends on it",
        later(async () => dependents(await lineages[1])),
      ),
    has("reviewer") && item.type !== "conflict" && panel("Who was served it", served(id)),
  ];
}
