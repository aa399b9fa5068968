import { get, mayWrite, one } from "../api.js";
import { neighbourhood } from "../charts/neighbourhood.js";
import { timeline } from "../charts/timeline.js";
import { h } from "../dom.js";
import { erase } from "../erasing.js";
import { itemList } from "../items.js";
import { browserLink } from "../neo4j.js";
import { button, empty, heading, paged, panel } from "../parts.js";
import { href, route } from "../route.js";
import { period } from "../time.js";

export default async function entityPage() {
  const profile = await get(one("/entities", route.id), { limit: 1 });
  const { entity, valid_at, known_at } = profile;
  const { id } = entity;
  const list = (path, query, limit) => (cursor) => get(path, { ...query, limit, cursor });
  const about = [entity.kind, entity.aliases.length > 0 && `also ${entity.aliases.join(", ")}`, ...entity.keys];
  about.push((entity.valid_from || entity.valid_to) && period(entity), !entity.exists && "did not exist at this time");

  // Each page of edges brings the entities that it reaches.
  const reached = [];
  const edges = async (cursor) => {
    const page = await get("/neighbourhood", { entity: id, limit: 24, cursor });
    reached.push(...page.entities);
    return page;
  };
  return [
    heading(
      entity.name,
      about.filter(Boolean).join(" · ") || "entity",
      h("a.button", { href: href("journal", "", { entity: id }) }, "Its changes"),
      await browserLink("as_of", { entity: id, valid_at, known_at }),
      mayWrite("admin") && button("Erase…", () => erase({ ids: [id] }), "button.danger"),
    ),
    panel(
      "Facts over time",
      paged(
        list("/timeline", { subject: id }, 100),
        timeline,
        empty("No facts", "Nothing was known of it at this time."),
      ),
    ),
    panel(
      "Neighbourhood",
      paged(
        edges,
        (items) => neighbourhood(entity, { items, entities: reached }),
        empty("No links", "No fact joined it to another entity at this time."),
      ),
    ),
    profile.memories.items.length > 0 && panel("Memories", paged(list("/memories", { entity: id }, 20), itemList)),
    profile.events.items.length > 0 && panel("Events", paged(list("/events", { entity: id }, 20), itemList)),
  ];
}
