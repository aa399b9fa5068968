// A reviewer's decisions. Each is shown first as a dry run, with the timeline that it would leave.

import { getNow, one, parse, post } from "./api.js";
import { spanOf, timeline } from "./charts/timeline.js";
import { count, h, put } from "./dom.js";
import { slotOf, valueOf } from "./items.js";
import { dialog, field, later, toast } from "./parts.js";
import { refresh } from "./route.js";
import { moment, period } from "./time.js";

const MOST_SLOTS = 4;

async function preview(path, body) {
  const reply = await post(path, { reason: "Preview", ...body, dry_run: true });
  const { before, after } = reply.preview;
  const built =
    reply.dependents?.length > 0 &&
    h(
      "p.warning",
      `Later changes built on it: ${reply.dependents.slice(0, 30).join(", ")}. What rests on it alone goes too.`,
    );
  if (!before.length && !after.length) return [built, h("p.quiet", "No timeline would change.")];
  const slots = [...new Set([...before, ...after].map((each) => JSON.stringify(slotOf(each))))];
  const shown = slots.slice(0, MOST_SLOTS);
  const pages = await Promise.all(
    shown
      .map((each) => JSON.parse(each))
      .filter(Boolean)
      .map((slot) => getNow("/timeline", { ...slot, limit: 50 })),
  );
  const replaced = new Set(before.map((each) => each.id));
  const staying = pages.flatMap((page) => page.items).filter((each) => !replaced.has(each.id));
  const [now, then] = [before, after].map((versions) => [
    ...staying,
    ...versions
      .filter((each) => shown.includes(JSON.stringify(slotOf(each))))
      .slice(0, 50)
      .map((each) => ({ ...each, recorded_to: null })),
  ]);
  const at = { valid_at: reply.change.recorded_at };
  const span = spanOf([...now, ...then], moment(at.valid_at));
  const picture = (title, versions) =>
    h(
      "section",
      { "aria-label": title },
      h("h3", title),
      versions.length ? timeline(versions, at, { linked: false, span }) : h("p.quiet", "Nothing holds."),
    );
  const others = slots.length - shown.length;
  return [
    built,
    picture("Now", now),
    picture("Afterwards", then),
    others > 0 && h("p.quiet", `${count(others, "more timeline")} would change.`),
  ];
}

// `request` makes the body from the form's fields, or null while there is too little to go on.
function decide({ title, about, action, path, request, fields = [], tone, needsReason }) {
  const outlook = h("div.outlook");
  const show = (given) => put(outlook, request(given) && later(() => preview(path, request(given))));
  let timer;
  const oninput = (event) => {
    clearTimeout(timer);
    timer = setTimeout(() => show(Object.fromEntries(new FormData(event.target.form))), 250);
  };
  const reason = field(
    needsReason ? "Reason" : "Reason (optional)",
    h("input", { name: "reason", required: needsReason, autofocus: !fields.length, autocomplete: "off" }),
  );
  show({});
  dialog(
    title,
    [h("p.quiet", about), h("div", { oninput }, fields), outlook, reason],
    action,
    async (given) => {
      const reply = await post(path, { ...request(given), reason: given.reason.trim() || undefined });
      toast(`Recorded as change ${reply.change.seq}.`);
      refresh();
    },
    tone,
  );
}

export function approve(ids) {
  const about = "It counts from now on, and closes what it contradicts.";
  decide({
    title: `Approve ${count(ids.length, "claim")}`,
    about,
    action: "Approve",
    path: "/approvals",
    request: () => ({ ids }),
    needsReason: true,
  });
}

export function reject(ids) {
  const about =
    "It stops counting, what it closed reopens, and it is refused if it is extracted again. Earlier views still show it.";
  decide({
    title: `Reject ${count(ids.length, "item")}`,
    about,
    action: "Reject",
    path: "/rejections",
    request: () => ({ ids }),
    tone: "danger",
    needsReason: true,
  });
}

export function retract(ids) {
  const about = "It stops counting, and so does what rests on it alone. Earlier views still show it.";
  decide({
    title: "Retract",
    about,
    action: "Retract",
    path: "/retractions",
    request: () => ({ ids }),
    tone: "danger",
  });
}

const KEEPING = {
  newer: ["Keep the newer", "The newer replaces the older."],
  older: ["Keep the older", "The newer is retracted."],
  both: ["Keep both", "They do not conflict."],
};

export function keep(ids, side) {
  const [action, about] = KEEPING[side];
  decide({
    title: `${action}: ${count(ids.length, "conflict")}`,
    about,
    action,
    path: "/resolutions",
    request: () => ({ ids, keep: side }),
  });
}

// What is typed has the type of the value that it replaces, where it can.
function typed(item, text) {
  if (!item.predicate) return { text };
  if (item.object) return { object: text };
  try {
    return { value: typeof item.value === "string" ? text : parse(text) };
  } catch {
    return { value: text };
  }
}

export function correct(item) {
  const input = h("input", { name: "right", required: true, autofocus: true, autocomplete: "off" });
  const request = ({ right }) => (right?.trim() ? { id: item.id, ...typed(item, right.trim()) } : null);
  decide({
    title: "Correct",
    about: `For its whole period (${period(item)}), it was not “${valueOf(item)}”.`,
    action: "Correct",
    path: "/corrections",
    request,
    fields: [field("It was", input)],
  });
}

export async function reopen(version) {
  const lineage = await getNow(one("/lineage", version.id), { depth: 1 });
  if (lineage.nodes[0].recorded_to)
    throw new Error("A later change has replaced this version. Open it to see what stands.");
  const ids = lineage.edges
    .filter((edge) => edge.from === version.id && edge.type === "CLOSED_BY")
    .map((edge) => edge.to);
  if (!ids.length) throw new Error("Nothing closed it: it was recorded with this end. Correct or reject it instead.");
  decide({
    title: "Reopen",
    about: `This retracts ${count(ids.length, "claim")} that closed it.`,
    action: "Reopen",
    path: "/retractions",
    request: () => ({ ids }),
  });
}

export function undo(name, what) {
  const about = "This is a new change, so earlier views stay as they were, and it can itself be undone.";
  decide({ title: `Undo ${name}`, about, action: "Undo", path: "/undos", request: () => what });
}
