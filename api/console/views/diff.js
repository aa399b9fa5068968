import { get } from "../api.js";
import { h } from "../dom.js";
import { link } from "../items.js";
import { badge, empty, field, filters, heading, paged, panel, textInput } from "../parts.js";
import { here, route } from "../route.js";
import { daysAgo, period } from "../time.js";

const CAUSES = { world: "The world changed", record: "The record changed" };

function differences(items) {
  const sorted = items.toSorted(
    (a, b) =>
      `${a.item.subject} ${a.item.predicate}`.localeCompare(`${b.item.subject} ${b.item.predicate}`) ||
      b.change.localeCompare(a.change),
  );
  const row = ({ change, item }) =>
    h("li", h("span", badge(change, change)), h("div", link(item)), h("span.meta", period(item)));
  return [...Map.groupBy(sorted, (each) => each.cause)].map(([cause, group]) => [
    h("h3", CAUSES[cause]),
    h("ul.items", group.map(row)),
  ]);
}

export default function diff() {
  const { from_valid_at, from_known_at, subject } = route.query;
  const suggestion = (label, name, days) => h("a.button", { href: here({ [name]: daysAgo(days) }) }, label);
  const time = (name) => textInput(name, { placeholder: "the same", list: "recent" });
  return [
    heading("Diff", "What differs between an earlier point and the two times above."),
    filters(
      "Compare",
      field("From true at", time("from_valid_at")),
      field("From known at", time("from_known_at")),
      field("Subject", textInput("subject", { placeholder: "any" })),
    ),
    panel(
      "Differences",
      from_valid_at || from_known_at
        ? paged(
            (cursor) => get("/diff", { from_valid_at, from_known_at, subject, cursor }),
            differences,
            empty("Nothing differs"),
          )
        : empty(
            "Choose a point to compare with",
            h(
              "span.actions",
              suggestion("What we learnt this week", "from_known_at", 7),
              suggestion("What changed this year", "from_valid_at", 365),
            ),
          ),
    ),
  ];
}
