import { download, get, getNow, mayWrite, one } from "../api.js";
import { reopen, undo } from "../decisions.js";
import { h, spaced } from "../dom.js";
import { byWhom, itemList, link } from "../items.js";
import {
  badge,
  button,
  choice,
  details,
  empty,
  field,
  filters,
  heading,
  later,
  paged,
  panel,
  textInput,
} from "../parts.js";
import { href, route } from "../route.js";
import { moment, period, when } from "../time.js";

const CAUSES = {
  "": "Any",
  caller: "Caller",
  import: "Import",
  rule: "Time rule",
  prose: "Prose detector",
  model: "Model",
  reviewer: "Reviewer",
  curator: "Curator",
};

async function inFull(seq) {
  const { change, before, after, recorded, retracted, truncated } = await getNow(one("/changes", seq));
  const row = (version) =>
    h(
      "li",
      h("div", link(version), h("p.step", [period(version), version.kind, ...version.tags].join(" · "))),
      !version.recorded_to &&
        change.closed.includes(version.id) &&
        mayWrite("writer") &&
        button("Reopen…", () => reopen(version)),
    );
  const side = (title, versions) =>
    h(
      "section.side",
      { "aria-label": title },
      h("h3", title),
      versions.length
        ? h(
            "ul.versions",
            versions
              .toSorted((a, b) =>
                `${a.subject} ${a.predicate} ${a.valid_from}`.localeCompare(
                  `${b.subject} ${b.predicate} ${b.valid_from}`,
                ),
              )
              .map(row),
          )
        : h("p.quiet", "Nothing"),
    );
  return [
    before.length + after.length > 0 && h("div.sides", side("Before", before), side("After", after)),
    recorded.length > 0 && [h("h3", "Recorded"), itemList(recorded)],
    retracted.length > 0 && [h("h3", "Retracted"), itemList(retracted)],
    truncated && h("p.quiet", "The lists are cut short. A diff across this change shows all of it."),
    mayWrite("writer") &&
      !["erase", "repair"].includes(change.operation) &&
      h(
        "p",
        button("Undo…", () => undo(`change ${change.seq}`, { change: change.seq })),
      ),
    details({
      Reason: change.reason,
      Key: change.key,
      Imported: when(change.imported_at),
      Hash: h("code", change.hash),
      "Known then": h(
        "a",
        { href: href("search", "", { known_at: change.recorded_at }) },
        "See the space as this change left it",
      ),
    }),
  ];
}

function entry(change, open) {
  const effects = ["opened", "closed", "retracted"]
    .filter((name) => change[name].length)
    .map((name) => `${change[name].length} ${name}`);
  const summary = h(
    "summary",
    h("span.quiet", `#${change.seq}`),
    when(change.recorded_at),
    h("span.what", h("strong", spaced(change.operation)), byWhom(change, 120)),
    h(
      "span.meta",
      change.causes.filter((each) => each !== "caller").map((each) => badge(CAUSES[each]?.toLowerCase() ?? each)),
      effects.join(", "),
    ),
  );
  const ontoggle = () => made.children.length === 1 && made.append(later(() => inFull(change.seq)));
  const made = h("details.change", { ontoggle, open }, summary);
  return made;
}

export const changeList = (changes) => changes.map((change) => entry(change, false));

export default async function journal() {
  if (route.id) {
    const [{ change }, { known_at }] = await Promise.all([
      getNow(one("/changes", route.id)),
      get("/changes", { limit: 1 }),
    ]);
    if (moment(change.recorded_at) > moment(known_at)) return empty("This change had not been made by then");
    return [
      heading(`Change ${change.seq}`, "", h("a.button", { href: href("journal") }, "All changes")),
      h("div.panel", entry(change, true)),
    ];
  }
  const { actor, since, until, entity, cause } = route.query;
  const wanted = { actor, since, until, entity, cause };
  const time = (name) => textInput(name, { placeholder: "2025-03", list: "recent" });
  return [
    heading(
      "Journal",
      "Every write, with who made it, why, and what it did.",
      button("Export CSV", () => download("/exports/journal", wanted)),
    ),
    filters(
      "Filter",
      field("Actor", textInput("actor")),
      field("Entity", textInput("entity")),
      field("Since", time("since")),
      field("Before", time("until")),
      field("Cause", choice("cause", CAUSES)),
    ),
    panel(
      "Changes",
      paged(
        (cursor) => get("/changes", { ...wanted, order: "newest", limit: 40, cursor }),
        changeList,
        empty("No change matches"),
      ),
    ),
  ];
}
