// How an item reads, wherever it appears.

import { clip, h, spaced } from "./dom.js";
import { badge } from "./parts.js";
import { href } from "./route.js";
import { moment, period, when } from "./time.js";

export const isVersion = (item) => item.type === "knowledge" || item.type === "memory";
export const addressOf = (item, query) => href(item.type === "entity" ? "entity" : "item", item.id, query);
export const typeOf = (item) => (isVersion(item) ? item.kind : item.type);

export function valueOf(item) {
  if (!item.predicate) return item.text ?? "";
  return (
    item.object ??
    (typeof item.value === "string" ? item.value : item.value === null ? "(any value)" : JSON.stringify(item.value))
  );
}

const MODES = { end: "Ended: ", void: "Did not hold: ", correct: "Corrected: " };

export function words(item) {
  if (item.type === "entity") return item.name;
  if (item.type === "conflict")
    return [item.subject, item.predicate && spaced(item.predicate)].filter(Boolean).join(" ") || "Two memories";
  if (item.about === "judgement") return `A verdict: ${spaced(item.attributes.verdict)}`;
  if (item.about === "link") return `A link: ${spaced(item.text)}`;
  if (item.about === "merge") return `${item.subject} is ${item.object}`;
  const said = item.predicate
    ? `${item.subject} ${spaced(item.predicate)} ${valueOf(item)}`
    : (item.text ?? item.subject);
  return (MODES[item.mode] ?? "") + (said ?? `A change of ${Object.keys(item.attributes).map(spaced).join(", ")}`);
}

// One word for where an item stands at the two times of a reply.
export function standing(item, at = {}) {
  if (item.type === "claim") return item.status === "live" ? "" : item.status;
  if (item.recorded_to) return { event: "retracted", conflict: "settled" }[item.type] ?? "replaced";
  if (!isVersion(item)) return "";
  const validAt = moment(at.valid_at, Date.now());
  if (moment(item.valid_to, Infinity) <= validAt) return "ended";
  return at.valid_at && moment(item.valid_from) > validAt ? "future" : "current";
}

export function badges(item, at) {
  const state = standing(item, at);
  const flags = [item.contested && "contested", item.pinned && "pinned", item.trusted === false && "untrusted"];
  return [state, ...flags].filter(Boolean).map((each) => badge(each, each));
}

export const link = (item, most = 200) =>
  h("a.words", { href: addressOf(item) }, clip(item.excerpt ?? words(item), most));

export const idLinks = (ids) =>
  ids.map((id) => [" ", h("a", { href: href(id.startsWith("n_") ? "entity" : "item", id) }, h("code", id))]);

export const byWhom = (change, most) => [
  ` by ${change.actor ?? change.key}`,
  change.reason && h("q", clip(change.reason, most)),
];

export function itemList(items, at, linked = true) {
  const row = (item) =>
    h(
      "li",
      h("span.type", typeOf(item)),
      h("div", linked ? link(item, 280) : h("span.words", clip(words(item), 280))),
      h(
        "span.meta",
        linked && badges(item, at),
        item.author,
        item.type === "event" ? when(item.occurred_at) : item.type === "entity" ? item.kind : h("span", period(item)),
      ),
    );
  return h("ul.items", items.map(row));
}

// A text with the quoted words marked, cut to their surroundings if it is long.
export function quoted(text, quotes, room) {
  const spans = [...new Set(quotes)].map((quote) => [text.indexOf(quote), quote.length]).filter(([at]) => at >= 0);
  spans.sort((a, b) => a[0] - b[0]);
  let at = text.length > room ? Math.max(0, (spans[0]?.[0] ?? 0) - Math.floor(room / 4)) : 0;
  const end = at + room;
  const parts = [at > 0 && "…"];
  for (const [start, length] of spans) {
    if (start < at || start > end) continue;
    parts.push(text.slice(at, start), h("mark", text.slice(start, start + length)));
    at = start + length;
  }
  return [parts, text.slice(at, Math.max(at, end)), Math.max(at, end) < text.length && "…"];
}

// Who, when and why, of each change that bears on a claim or event.
export function provenance(item, changes) {
  const steps = {
    change: "Recorded",
    approved_in: "Approved",
    retracted_in: item.status === "rejected" ? "Rejected" : "Retracted",
  };
  return Object.entries(steps).map(([name, verb]) => {
    const change = changes.find((each) => each.seq === item[name]);
    const entry = change && h("a", { href: href("journal", String(change.seq)) }, verb);
    return change && h("p.step", entry, " ", when(change.recorded_at), byWhom(change, 160));
  });
}

const CAUSES = {
  prose: "read from prose",
  model: "read by a model",
  opposite: "closed by its opposite",
  premise: "follows its premise",
};

export function origin(item) {
  if (item.type === "event") {
    const speaker = item.author ?? item.role ?? "Unknown author";
    return h("p.step", `${speaker}, `, when(item.occurred_at), item.session && `, in ${item.session}`);
  }
  const confidence = item.attributes?.confidence ?? 1;
  const facts = [
    period(item),
    CAUSES[item.cause],
    item.attributes?.model,
    confidence < 1 && `confidence ${confidence}`,
  ];
  facts.push(item.origin && `${item.origin.file}, line ${item.origin.line}`);
  return [
    h("p.step", facts.filter(Boolean).join(" · ")),
    item.attributes?.reasoning && h("p.step", h("q", item.attributes.reasoning)),
  ];
}

// The parameters that select the timeline which a fact or claim is part of.
export function slotOf(item) {
  if (item.predicate) return { subject: item.subject_id ?? item.subject, predicate: item.predicate };
  const topic = item.topic ?? item.attributes?.topic;
  return topic ? { topic, kind: item.kind ?? item.attributes.kind ?? "note" } : null;
}
