// Erasure, which always starts with a dry run.

import { post } from "./api.js";
import { count, h } from "./dom.js";
import { idLinks, itemList } from "./items.js";
import { dialog, field, toast } from "./parts.js";
import { go, href, route } from "./route.js";

const NOUNS = {
  knowledge: ["fact"],
  memories: ["memory", "memories"],
  entities: ["entity", "entities"],
  events: ["event"],
  claims: ["claim"],
  conflicts: ["conflict"],
};

export const counted = (counts) =>
  Object.keys(NOUNS)
    .filter((name) => counts[name])
    .map((name) => count(counts[name], ...NOUNS[name]))
    .join(", ") || "nothing";

export async function erase(what) {
  toast("Finding all that would go…");
  const plan = await post("/erasures", what);
  toast("");
  const word = what.whole_space ? route.space : "erase";
  const sources = plan.sources.length > 0 && [
    h(
      "p.warning",
      `Its sources still hold the text: ${plan.sources.join(", ")}. Until they go too, the receipt says “incomplete”.`,
    ),
  ];
  const content = [
    h("p", `This goes from the present and from every earlier view, and cannot be undone: ${counted(plan.counts)}.`),
    plan.items.length > 0 &&
      h(
        "div.outlook",
        { tabindex: 0 },
        itemList(plan.items, {}, false),
        plan.reopened.length > 0 && [h("h3", "Then these stand"), itemList(plan.reopened, {}, false)],
      ),
    sources,
    plan.namesakes.length > 0 && h("p.warning", "Longer names that contain it stay:", idLinks(plan.namesakes)),
    field(
      `Type “${word}” to go on`,
      h("input", { name: "word", required: true, autofocus: true, autocomplete: "off" }),
    ),
  ];
  dialog(
    what.whole_space ? "Erase the whole space" : "Erase",
    content,
    "Erase for good",
    async (given) => {
      if (given.word.trim() !== word) throw new Error(`Type “${word}” to go on.`);
      await post("/erasures", { ...what, dry_run: false, if_seq: plan.seq });
      go(href("erasures"));
    },
    "danger",
  );
}
