import { getNow, mayWrite } from "../api.js";
import { h } from "../dom.js";
import { counted, erase } from "../erasing.js";
import { idLinks } from "../items.js";
import { badge, button, empty, heading, paged, panel, table } from "../parts.js";
import { when } from "../time.js";

const row = (receipt) => [
  [when(receipt.erased_at), h("p.step", receipt.id)],
  receipt.key,
  [receipt.scope, h("p.step", counted(receipt.counts))],
  [
    badge(receipt.status, receipt.status),
    receipt.sources.length > 0 && h("p.step", "Still in", idLinks(receipt.sources)),
  ],
  receipt.sources.length > 0 &&
    mayWrite("admin") &&
    button("Erase its sources…", () => erase({ ids: receipt.sources }), "button.danger"),
];

export default function erasures() {
  const show = (items) => table(["Erased", "By", "What went", "Status", ""], items.map(row));
  return [
    heading(
      "Erasures",
      "A receipt holds nothing of what was erased.",
      mayWrite("admin") && button("Erase the whole space…", () => erase({ whole_space: true }), "button.danger"),
    ),
    panel(
      "Receipts",
      paged(
        (cursor) => getNow("/erasures", { cursor }),
        show,
        empty("Nothing has been erased", "An item or an entity is erased from its own page."),
      ),
    ),
  ];
}
