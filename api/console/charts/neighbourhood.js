// An entity in the middle, with those that it points to on the right and those that point to it on the left.

import { clip, h, spaced, svg } from "../dom.js";
import { addressOf, words } from "../items.js";

const [WIDTH, ROW, PILL] = [960, 36, 190];

export function neighbourhood(centre, page) {
  const entities = new Map(page.entities.map((each) => [each.id, each]));
  const edges = page.items.toSorted((a, b) => a.predicate.localeCompare(b.predicate));
  const outward = (edge) => edge.subject_id === centre.id;
  const sides = [edges.filter((edge) => !outward(edge)), edges.filter(outward)];
  const height = Math.max(2, ...sides.map((side) => side.length)) * ROW + 8;
  const middle = [WIDTH / 2, height / 2];

  const pill = (entity, x, y, tag = "a.entity") =>
    svg(
      tag,
      { href: addressOf(entity), "aria-label": entity.name },
      svg("title", entity.name),
      svg("rect", { x: x - PILL / 2, y: y - 14, width: PILL, height: 28, rx: 14 }),
      svg("text", { x, y: y + 4.5 }, clip(entity.name, 24)),
    );

  function spoke(edge, index, side) {
    const sign = outward(edge) ? 1 : -1;
    const [x, y] = [middle[0] + sign * (WIDTH / 2 - PILL / 2 - 2), middle[1] + (index - (side.length - 1) / 2) * ROW];
    const [start, bend, end] = [
      middle[0] + (sign * PILL) / 2,
      middle[0] + sign * (PILL / 2 + 80),
      x - (sign * PILL) / 2,
    ];
    const tip = outward(edge) ? end - 1 : end + 12;
    return [
      svg(
        `a.edge.${edge.contested ? "contested" : ""}`,
        { href: addressOf(edge), "aria-label": words(edge) },
        svg("path", {
          d: `M${start} ${middle[1]}C${start + sign * 45} ${middle[1]} ${bend - sign * 45} ${y} ${bend} ${y}H${end}M${tip - 6} ${y - 4}l6 4l-6 4`,
        }),
        svg("text", { x: (bend + end) / 2, y: y - 6 }, clip(spaced(edge.predicate), 17)),
      ),
      pill(entities.get(outward(edge) ? edge.object_id : edge.subject_id) ?? centre, x, y),
    ];
  }

  const label = `What ${centre.name} is linked to`;
  const box = h(
    "div.scroll",
    svg(
      "svg.neighbourhood",
      { viewBox: `0 0 ${WIDTH} ${height}`, role: "group", "aria-label": label },
      sides.map((side) => side.map(spoke)),
      pill(centre, ...middle, "a.entity.centre"),
    ),
  );
  new ResizeObserver(() => box.scrollTo((box.scrollWidth - box.clientWidth) / 2, 0)).observe(box);
  return box;
}
