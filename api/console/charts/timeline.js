// Versions as bars over valid time, a group of lanes for each predicate.

import { clip, h, spaced } from "../dom.js";
import { addressOf, standing, valueOf, words } from "../items.js";
import { here } from "../route.js";
import { day, moment, period, short } from "../time.js";

const DAY = 86_400_000;
const LEAST_WIDTH = 0.012;

export function spanOf(versions, validAt) {
  const bounds = versions
    .flatMap((each) => [each.valid_from, each.valid_to])
    .filter(Boolean)
    .map((each) => moment(each));
  const [first, last] = [Math.min(...bounds, validAt), Math.max(...bounds, validAt)];
  const length = Math.max(last - first, 3_600_000);
  return [first - length * 0.02, first + length * 1.16];
}

function ticks([start, end]) {
  const year = new Date(start).getUTCFullYear();
  const months = [1, 3, 6, 12, 24, 60, 120, 600, 1200, 6000, 24_000].find(
    (step) => (end - start) / (step * 30.5 * DAY) < 7,
  );
  if (end - start < 70 * DAY) {
    return [0.1, 0.35, 0.6, 0.85]
      .map((share) => start + share * (end - start))
      .map((at) => [at, end - start < 5 * DAY ? short(at).slice(5) : day(at)]);
  }
  const found = [];
  for (let month = Math.floor((year * 12) / months) * months; found.length < 20; month += months) {
    const at = new Date(0).setUTCFullYear(0, month, 1);
    if (at > end - (end - start) * 0.09 || month >= 120_000) break;
    if (at >= start) found.push([at, new Date(at).toISOString().slice(0, months < 12 ? 7 : 4)]);
  }
  return found;
}

// `at` has the reply's `valid_at`. Without `linked`, as in a preview, nothing can be followed.
export function timeline(versions, at, { linked = true, span = spanOf(versions, moment(at.valid_at)) } = {}) {
  const share = (time) => (Math.min(time, span[1]) - span[0]) / (span[1] - span[0]);
  const percent = (part) => `${part * 100}%`;
  const cursor = () => h("i.cursor", { style: { left: percent(share(moment(at.valid_at))) } });

  function lanes(group) {
    const packed = [];
    for (const version of group.toSorted((a, b) => moment(a.valid_from) - moment(b.valid_from))) {
      const left = share(moment(version.valid_from));
      const right = Math.max(share(moment(version.valid_to, Infinity)), left + LEAST_WIDTH);
      let lane = packed.find((each) => each.end <= left + 1e-9);
      if (!lane) packed.push((lane = { bars: [] }));
      const tag = `${linked ? "a" : "span"}.bar.${standing(version, at)}.${version.valid_to ? "" : "open"}.${version.contested ? "contested" : ""}`;
      const title = `${clip(words(version), 300)}, ${period(version)}`;
      const style = { left: percent(left), width: percent(right - left) };
      lane.bars.push(
        h(
          tag,
          { href: linked && addressOf(version), title, "aria-label": title, style },
          h("span", clip(valueOf(version), 120)),
        ),
      );
      lane.end = right;
    }
    return packed.map((lane) => h("div.lane", lane.bars));
  }

  const several = new Set(versions.map((each) => each.subject_id)).size > 1;
  const label = (each) =>
    each.predicate ? `${several ? `${each.subject ?? ""} ` : ""}${spaced(each.predicate)}` : (each.topic ?? each.kind);
  const rows = [...Map.groupBy(versions, label)].sort(([a], [b]) => a.localeCompare(b));
  const axis = ticks(span).map(([time, text]) => {
    const address = linked && here({ valid_at: text.length > 10 ? new Date(time).toISOString() : text });
    return h(
      linked ? "a" : "span",
      { href: address, title: linked && "Show what was true then", style: { left: percent(share(time)) } },
      text,
    );
  });
  return h(
    "div.timeline",
    rows.map(([name, group]) => [h("span.name", { title: name }, name), h("div.track", cursor(), lanes(group))]),
    h("span"),
    h("div.axis", axis),
  );
}
