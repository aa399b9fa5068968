import { call, getNow, mayWrite, one, post } from "../api.js";
import { count, h } from "../dom.js";
import { badge, button, choice, empty, field, filters, heading, paged, panel, table } from "../parts.js";
import { href, refresh, route } from "../route.js";
import { when } from "../time.js";

const STATES = { "": "Any", waiting: "Waiting", running: "Running", done: "Done", failed: "Failed" };

const row = (job) => [
  when(job.created_at),
  [
    job.kind,
    job.session && ` ${job.session}`,
    h("p.step", count(job.ids.length, job.kind === "judge" ? "conflict" : "event")),
  ],
  badge(job.state, job.state),
  `${job.model_calls} / ${(job.input_tokens + job.output_tokens).toLocaleString("en")}`,
  [
    job.change && h("a", { href: href("journal", String(job.change)) }, `Change ${job.change}`),
    h("p.step", job.error ?? job.notices.join(" ")),
  ],
  job.state === "failed" &&
    mayWrite("writer") &&
    button("Retry", () => post(`${one("/jobs", job.id)}/retry`, {}).then(refresh)),
];

export default async function jobs() {
  const { language_model: model } = await call("GET", "/healthz");
  const load = (cursor) =>
    getNow("/jobs", { state: route.query.state, known_at: route.query.known_at, limit: 50, cursor });
  const none = empty(
    "No jobs",
    model
      ? "Events are sent to the model as they gather."
      : "No language model is set, and none is needed. KG_LLM_MODEL sets one.",
  );
  return [
    heading("Jobs", `What ${model ?? "the language model"} was asked to read or judge.`, button("Refresh", refresh)),
    filters("Filter", field("State", choice("state", STATES))),
    panel(
      "Jobs",
      paged(load, (items) => table(["Made", "Job", "State", "Calls / tokens", "Result", ""], items.map(row)), none),
    ),
  ];
}
