import { get, post } from "../api.js";
import { h } from "../dom.js";
import { addressOf, itemList } from "../items.js";
import { choice, empty, field, filters, heading, later, paged, panel, textInput } from "../parts.js";
import { route, times } from "../route.js";
import { changeList } from "./journal.js";

const TYPES = { "": "Everything", knowledge: "Facts", memory: "Memories", event: "Events", entity: "Entities" };

const chips = (entities) =>
  h(
    "div.chips",
    entities.map((each) => h("a.chip", { href: addressOf(each) }, each.name, each.kind && h("small", each.kind))),
  );

async function results() {
  const { q: query, type } = route.query;
  const [found, named] = await Promise.all([
    post("/recall", {
      query,
      ...times(),
      types: type ? [type] : undefined,
      limit: 40,
      include_closed: true,
      actor: "console",
    }),
    get("/entities", { name: query, limit: 10 }).catch(() => ({ items: [] })),
  ]);
  const hits = found.items.filter((hit) => !named.items.some((each) => each.id === hit.id));
  if (!hits.length && !named.items.length)
    return empty("Nothing matches", "Try other words, or set the two times to now.");
  return [
    named.items.length > 0 && chips(named.items),
    !found.answerable && h("p.quiet.note", "Nothing seems to answer this. These are the nearest."),
    itemList(hits, found),
  ];
}

export default function search() {
  const box = textInput("q", { type: "search", placeholder: "A name, or a question", "aria-keyshortcuts": "/" });
  const none = empty("Nothing here yet", "Nothing had been recorded by this time.");
  return [
    heading("Search", "Facts, memories, events and entities, as of the two times above."),
    filters("Search", h("div.grow", field("Words", box)), field("In", choice("type", TYPES))),
    route.query.q
      ? panel("Results", later(results))
      : [
          panel(
            "Entities",
            paged((cursor) => get("/entities", { limit: 48, cursor }), chips, none),
          ),
          panel(
            "Latest changes",
            later(async () => {
              const { items } = await get("/changes", { order: "newest", limit: 6 });
              return items.length ? changeList(items) : empty("No changes yet");
            }),
          ),
        ],
  ];
}
