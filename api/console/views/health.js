import { call, getNow, has, mayWrite, post, session } from "../api.js";
import { count, h, put } from "../dom.js";
import { idLinks } from "../items.js";
import { badge, button, details, dialog, field, heading, later, panel, table } from "../parts.js";
import { refresh } from "../route.js";
import { when } from "../time.js";

async function report() {
  const stats = await getNow("/stats");
  const figure = (number, ids = []) => [number.toLocaleString("en"), idLinks(ids.slice(0, 3))];
  const { counts, examples, recall } = stats;
  return h(
    "div.sides",
    details({
      Facts: figure(counts.knowledge),
      Memories: figure(counts.memory),
      Events: figure(counts.event),
      Entities: figure(counts.entity),
      "With no source": figure(stats.without_source),
      "Recall's self-test": [`${recall.found} of ${recall.asked} found`, figure("", recall.missed)],
    }),
    details({
      Duplicates: figure(stats.duplicates, examples.duplicates),
      "Open conflicts": figure(stats.open_conflicts),
      "Held claims": figure(stats.held),
      Fading: figure(stats.fading, examples.fading),
      Archived: figure(stats.archived, examples.archived),
      "Failed jobs": figure(stats.failed_jobs),
    }),
  );
}

function verification() {
  const result = h("div");
  const saved = h("input", { placeholder: "optional", autocomplete: "off" });
  const repair = () =>
    dialog(
      "Repair",
      h("p", "Versions and edges are rebuilt from the intact claims, and forged nodes are deleted."),
      "Repair",
      () => post("/repairs", {}).then(verify),
    );

  async function verdict() {
    const found = await getNow("/verification", { hash: saved.value.trim() });
    const rows = found.faults.map((fault) => [
      fault.kind,
      `${fault.node} ${fault.id}`,
      fault.detail,
      fault.repairable ? "a repair" : "a backup",
    ]);
    return [
      h(
        "p",
        found.ok ? badge("intact", "complete") : badge(count(rows.length, "fault"), "failed"),
        ` ${count(found.nodes, "node")} checked, up to change ${found.seq}.`,
      ),
      !found.ok && table(["Fault", "Node", "Detail", "Needs"], rows),
      found.faults.some((fault) => fault.repairable) && mayWrite("admin") && button("Repair…", repair),
    ];
  }

  const verify = () => put(result, later(verdict));
  const onsubmit = (event) => {
    event.preventDefault();
    verify();
  };
  return [
    h("p.quiet", "Recomputes the hash chain, and every version from its claims."),
    h(
      "form.filters",
      { onsubmit },
      h("div.grow", field("A hash that was saved earlier", saved)),
      h("button.primary", "Verify"),
    ),
    result,
  ];
}

async function backups() {
  const { items, every_hours } = await getNow("/backups");
  if (every_hours === null)
    return h("p.quiet", "Backups are off. KG_BACKUP_DIR turns them on, and `kg export` makes one by hand.");
  const rows = items.map((each) => [
    when(each.made_at),
    each.seq,
    `${Math.ceil(each.bytes / 1000).toLocaleString("en")} kB`,
    h("code", each.file),
  ]);
  return [
    h("p.quiet", `Every ${count(every_hours, "hour")}, if anything has changed.`),
    rows.length > 0 && table(["Made", "Up to change", "Size", "File"], rows),
    mayWrite("admin") &&
      h(
        "p",
        button("Back up now", () => post("/backups", {}).then(refresh)),
      ),
  ];
}

function analysts() {
  const { browser } = session.me;
  const kit = new URL("../kit/", location.href.replace("//127.0.0.1", "//localhost"));
  if (browser) {
    return [
      h(
        "p",
        "Entities and facts have links into ",
        h("a", { href: `${browser.url}/browser/`, target: "_blank", rel: "noreferrer" }, "Browser"),
        ". Run these there, one at a time, for the colours and the guide:",
      ),
      h("pre", `:style ${kit}style.grass\n:play ${kit}guide.html`),
    ];
  }
  return [
    h("p", "This service runs on the embedded store, which has no Browser. To explore in one, serve from Neo4j:"),
    h("pre", "make neo4j    # a local Neo4j, with no Docker\nKG_NEO4J_URI=bolt://… KG_NEO4J_PASSWORD=… kg serve"),
    h("p", h("code", "kg migrate --to bolt://…"), " takes the spaces and keys along."),
  ];
}

export default async function health() {
  const [service, space] = await Promise.all([call("GET", "/healthz"), getNow("")]);
  return [
    heading("Health", "The service and the space as they are now."),
    h(
      "div.sides",
      panel(
        "Service",
        details({
          Version: service.version,
          Store: service.store,
          Embeddings: service.embeddings,
          "Vectors to make": service.pending_vectors,
          "Language model": service.language_model ?? "none",
        }),
      ),
      panel(
        "Space",
        details({
          Changes: space.seq.toLocaleString("en"),
          "Last change": when(space.recorded_at),
          "Tokens today": space.tokens_spent_today,
          "Head hash": h("code", space.hash),
        }),
      ),
    ),
    panel("Contents", later(report)),
    has("reviewer") && panel("Verification", verification()),
    has("reviewer") && panel("Backups", later(backups)),
    panel("Neo4j Browser", analysts()),
  ];
}
