import { getNow, mayWrite, one, post } from "../api.js";
import { undo } from "../decisions.js";
import { h, spaced } from "../dom.js";
import { idLinks } from "../items.js";
import { badge, button, empty, heading, paged, panel, table } from "../parts.js";
import { go, href, refresh, route } from "../route.js";
import { when } from "../time.js";

const counted = (run) =>
  Object.entries(run.counts)
    .map(([name, number]) => `${spaced(name)} ${number}`)
    .join(", ") || "Nothing to do";

function actionRow(action) {
  return [
    action.change
      ? h("a", { href: href("journal", String(action.change)) }, spaced(action.action))
      : spaced(action.action),
    [action.reason, h("p.step", action.actor)],
    [idLinks(action.ids.slice(0, 4)), action.ids.length > 4 && ` and ${action.ids.length - 4} more`],
    action.change &&
      mayWrite("writer") &&
      button("Undo…", () => undo(`change ${action.change}`, { change: action.change })),
  ];
}

async function runPage() {
  const path = one("/curation/runs", route.id);
  const run = await getNow(path);
  const decisions = run.finished_at
    ? run.actions.some((each) => each.change) && button("Undo the run…", () => undo("the run", { run: run.id }))
    : [button("Refresh", refresh), button("Cancel the run", () => post(`${path}/cancellation`, {}).then(refresh))];
  return [
    heading(
      run.dry_run ? "A dry run" : "A run",
      [badge(run.state, run.state), " ", when(run.created_at), ` · ${counted(run)}`],
      mayWrite("writer") && decisions,
    ),
    [run.error, ...run.notices].map((notice) => notice && h("p.warning", notice)),
    panel(
      "Actions",
      run.actions.length ? table(["Action", "Why", "Items", ""], run.actions.map(actionRow)) : empty("No actions"),
    ),
  ];
}

export default function curation() {
  if (route.id) return runPage();
  const start = (dry_run) => post("/curation/runs", { dry_run, wait: 10 }).then((run) => go(href("curation", run.id)));
  const row = (run) => [
    h("a", { href: href("curation", run.id) }, when(run.created_at)),
    [badge(run.state, run.state), run.dry_run && [" ", badge("dry run")]],
    counted(run),
    run.tokens.toLocaleString("en"),
  ];
  const show = (items) => table(["Started", "State", "Actions", "Tokens"], items.map(row));
  return [
    heading(
      "Curation",
      "Merging, linking and archiving. Every action is a change with a reason and an undo.",
      mayWrite("writer") && [
        button("Dry run", () => start(true)),
        button("Run now", () => start(false), "button.primary"),
      ],
    ),
    panel(
      "Runs",
      paged((cursor) => getNow("/curation/runs", { limit: 20, cursor }), show, empty("The curator has not run yet")),
    ),
  ];
}
