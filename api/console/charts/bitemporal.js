// Versions as rectangles: valid time across, record time up.

import { clip, h, svg } from "../dom.js";
import { addressOf, standing, valueOf, words } from "../items.js";
import { route } from "../route.js";
import { day, moment, period, short, stamp } from "../time.js";

const [TOP, BOTTOM] = [22, 44];

// Each bound gets an even step, since a record may change twice in a second and then not for a year.
function steps(instants, from, to) {
  const bounds = [...new Set(instants.filter(Boolean))].sort((a, b) => moment(a) - moment(b));
  const moments = bounds.map((each) => moment(each));
  const step = (to - from) / (bounds.length + 0.15);
  const place = (time) => {
    const next = moments.findIndex((each) => each > time);
    if (time === Infinity || next === 0) return next ? to : from;
    const [index, past] =
      next < 0
        ? [bounds.length - 1, time > moments.at(-1) ? 0.6 : 0]
        : [next - 1, (time - moments[next - 1]) / (moments[next] - moments[next - 1])];
    return from + (index + past + 0.15) * step;
  };
  const labelled = (room) => bounds.filter((_, index) => index % Math.ceil(room / Math.abs(step)) === 0);
  const label = [day, short].find((format) => new Set(bounds.map(format)).size === bounds.length) ?? stamp;
  return { place, labelled, label };
}

function overlap(a, b) {
  const meet = (from, to) => moment(a[from]) < moment(b[to], Infinity) && moment(b[from]) < moment(a[to], Infinity);
  return a !== b && meet("valid_from", "valid_to") && meet("recorded_from", "recorded_to");
}

export function bitemporal(all, chosen, at) {
  // Values that hold side by side would cover one another, so then only the chosen one is drawn.
  const own = all.filter((each) => valueOf(each) === valueOf(chosen));
  const versions = own.length && all.some((a) => all.some((b) => overlap(a, b))) ? own : all;
  const changes = new Set(versions.flatMap((each) => [each.recorded_from, each.recorded_to]).filter(Boolean));
  const height = Math.min(420, TOP + BOTTOM + 30 + changes.size * 58);
  const width = Math.min(960, innerWidth - 10);
  const y = steps([...changes], height - BOTTOM, TOP);
  const axis = Math.max(92, y.label(versions[0].recorded_from).length * 7);
  const x = steps(
    versions.flatMap((each) => [each.valid_from, each.valid_to]),
    axis,
    width - 8,
  );
  const [validX, knownY] = [
    x.place(moment(at.valid_at)),
    y.place(route.query.known_at ? moment(at.known_at) + 0.0005 : Date.now() + 1e9),
  ];

  function rectangle(version) {
    const [left, right] = [x.place(moment(version.valid_from)), x.place(moment(version.valid_to, Infinity))];
    const [top, bottom] = [y.place(moment(version.recorded_to, Infinity)), y.place(moment(version.recorded_from))];
    const believed = `believed from ${short(version.recorded_from)}${version.recorded_to ? ` to ${short(version.recorded_to)}` : ""}`;
    const title = `${clip(words(version), 200)}, ${period(version)}; ${believed}`;
    const unknownYet = moment(version.recorded_from) > moment(at.known_at);
    const box = {
      x: left + 1,
      y: top + 1,
      width: Math.max(right - left - 2, 1),
      height: Math.max(bottom - top - 2, 1),
      rx: 5,
    };
    return svg(
      `a.version.${standing(version, at)}.${version.id === chosen.id ? "chosen" : ""}`,
      { href: addressOf(version, unknownYet ? { known_at: version.recorded_from } : {}), "aria-label": title },
      svg("title", title),
      svg("rect", box),
      box.width > 36 &&
        box.height > 18 &&
        svg(
          "text",
          { x: left + 10, y: bottom - Math.min(12, box.height / 2 - 4) },
          clip(valueOf(version), Math.floor(box.width / 8) - 1),
        ),
    );
  }

  const chart = svg(
    "svg.bitemporal",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Versions on both time axes" },
    x
      .labelled(x.label(versions[0].valid_from).length * 7.5)
      .map((each) => svg("text.tick", { x: x.place(moment(each)), y: height - BOTTOM + 14 }, x.label(each))),
    y.labelled(20).map((each) => svg("text.tick.end", { x: axis + 4, y: y.place(moment(each)) }, y.label(each))),
    svg("text.caption.end", { x: width - 8, y: height - 6 }, "true from →"),
    svg("text.caption.end", { x: axis + 4, y: 12 }, "known from ↑"),
    versions.map(rectangle),
    route.query.known_at &&
      svg("rect.veil", { x: axis, y: TOP, width: width - axis, height: Math.max(0, knownY - TOP) }),
    svg("path.crosshair", { d: `M${validX} ${TOP - 6}V${height - BOTTOM}M${axis + 10} ${knownY}H${width - 4}` }),
    svg("circle.point", { cx: validX, cy: knownY, r: 4.5 }),
  );
  return [
    chart,
    h("p.quiet.note", "The dot is where the two time controls stand. The axes are in steps, not to scale."),
  ];
}
