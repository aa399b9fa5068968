import { get } from "../api.js";
import { count, h } from "../dom.js";
import { itemList, link } from "../items.js";
import { empty, heading, later, paged, panel, table } from "../parts.js";
import { href, route } from "../route.js";
import { when } from "../time.js";

const account = (memory) => (memory ? link(memory, 240) : h("span.quiet", "None"));

const row = (each) => [
  [each.session, h("p.step", each.actor)],
  [when(each.started_at), each.last_at !== each.started_at && h("p.step", "to ", when(each.last_at))],
  each.events > 0 && h("a", { href: href("sessions", each.session) }, count(each.events, "event")),
  account(each.summary),
  account(each.handoff),
];

async function identity() {
  const { memory } = await get("/identity");
  return memory
    ? h("p.long", link(memory, 2000))
    : h("p.quiet", "None is set. PUT /identity sets the persona that each session starts with.");
}

export default function sessions() {
  if (route.id) {
    const events = paged((cursor) => get("/events", { session: route.id, cursor }), itemList, empty("No events"));
    return [
      heading(route.id, "A session", h("a.button", { href: href("sessions") }, "All sessions")),
      panel("Events", events),
    ];
  }
  const show = (items) => table(["Session", "Started", "Events", "Summary", "Handoff"], items.map(row));
  const none = empty("No sessions", "They appear when an agent starts one, or sends events that name one.");
  return [
    heading("Sessions", "What each session did, and what it left for the next."),
    panel("Identity", later(identity)),
    panel(
      "Sessions",
      paged((cursor) => get("/sessions", { limit: 40, cursor }), show, none),
    ),
  ];
}
