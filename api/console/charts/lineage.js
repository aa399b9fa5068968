// Lineage in rows, each a step further from the item. The browser lays out the cards, and the lines follow them.

import { clip, count, h, put, svg } from "../dom.js";
import { addressOf, badges, isVersion, origin, provenance, quoted, standing, typeOf, words } from "../items.js";

const MOST_IN_A_ROW = 4;
const MOST_ROWS = 12;
const LABELS = {
  sources: {
    SUPPORTED_BY: "rests on",
    CLOSED_BY: "closed by",
    SUPERSEDES: "replaced",
    DERIVED_FROM: "taken from",
    CONCERNS: "concerns",
  },
  derived: {
    SUPPORTED_BY: "supports",
    CLOSED_BY: "closes",
    SUPERSEDES: "replaced by",
    DERIVED_FROM: "gave rise to",
    CONCERNS: "is the target of",
  },
};
const ORDER = Object.keys(LABELS.sources);

function arrange(lineage, direction) {
  const nodes = new Map(lineage.nodes.map((node) => [node.id, node]));
  const root = lineage.nodes[0];
  const edges = lineage.edges
    .filter((edge) => nodes.has(edge.from) && nodes.has(edge.to))
    .sort((a, b) => ORDER.indexOf(a.type) - ORDER.indexOf(b.type));
  const links = edges.map(({ from, to, type }) => {
    const down = direction === "sources" || (from === root.id && type === "SUPPORTED_BY");
    return { near: down ? from : to, far: down ? to : from, type, label: LABELS[down ? "sources" : "derived"][type] };
  });
  const onward = Map.groupBy(links, (link) => link.near);
  const seen = new Set([root.id]);
  const rows = [[root]];
  let frontier = [root.id];
  while (frontier.length && rows.length < MOST_ROWS) {
    const next = frontier
      .flatMap((id) => onward.get(id) ?? [])
      .filter((link) => !seen.has(link.far) && seen.add(link.far));
    if (next.length) rows.push(next.map((link) => nodes.get(link.far)));
    // Another version has a lineage of its own, one click away.
    frontier = next
      .slice(0, MOST_IN_A_ROW)
      .filter((link) => link.type !== "SUPERSEDES")
      .map((link) => link.far);
  }
  return { rows, links, cutShort: frontier.length > 0 || lineage.truncated };
}

export function card(node, lineage) {
  const quotes = lineage.nodes.filter((each) => each.quote && each.sources.includes(node.id)).map((each) => each.quote);
  const text = node.type === "event" || quotes.length ? quoted(node.text ?? "", quotes, 280) : clip(words(node), 220);
  return h(
    `article.card.${isVersion(node) ? standing(node, lineage) : node.type}`,
    h("header", h("span.type", typeOf(node)), badges(node, lineage)),
    h("a.words", { href: addressOf(node) }, text),
    node.type !== "conflict" && origin(node),
    provenance(node, lineage.changes),
  );
}

export function lineageGraph(lineage, direction) {
  const { rows, links, cutShort } = arrange(lineage, direction);
  const cards = new Map();
  const lines = svg("svg.lines", { "aria-hidden": "true" });
  const place = (node, depth) => cards.set(node.id, { depth, element: card(node, lineage) }).get(node.id).element;
  const rest = (nodes) =>
    h(
      "details.card.rest",
      h("summary", count(nodes.length, "more", "more")),
      nodes.slice(0, 200).map((node) => h("a", { href: addressOf(node) }, clip(words(node), 80))),
    );
  const graph = h(
    "div.lineage",
    lines,
    rows.map((row, depth) =>
      h(
        "div.row",
        row.slice(0, MOST_IN_A_ROW).map((node) => place(node, depth)),
        row.length > MOST_IN_A_ROW && rest(row.slice(MOST_IN_A_ROW)),
      ),
    ),
  );

  function line({ near, far, type, label }) {
    const [from, to] = [cards.get(near), cards.get(far)];
    if (!from || to?.depth !== from.depth + 1) return null;
    const [a, b] = [from.element, to.element];
    const [x1, y1, x2, y2] = [
      a.offsetLeft + a.offsetWidth / 2,
      a.offsetTop + a.offsetHeight,
      b.offsetLeft + b.offsetWidth / 2,
      b.offsetTop,
    ];
    const path = `M${x1} ${y1}V${y2 - 48}C${x1} ${y2 - 22} ${x2} ${y2 - 52} ${x2} ${y2 - 20}V${y2}`;
    return svg(`g.${type}`, svg("path", { d: path }), svg("text", { x: x2 + 8, y: y2 - 7 }, label));
  }

  new ResizeObserver(() => put(lines, links.map(line))).observe(graph);
  return [h("div.scroll", graph), cutShort && h("p.quiet.note", "It goes on. Open a card to follow it further.")];
}
