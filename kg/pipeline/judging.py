"""The job that asks the model about conflicts which the rules could not settle, many in one call."""

from typing import Any

from kg import instants
from kg.pipeline import prompts
from kg.pipeline.task import Task
from kg.reading import items, versions
from kg.reading.snapshot import Snapshot
from kg.records import present, to_json
from kg.redaction import redact
from kg.schemas import replies
from kg.schemas.ingestion import ingestion_of
from kg.schemas.reads import FindVersions, Read
from kg.tokens import count_tokens
from kg.writing.draft import Draft
from kg.writing.resolution import open_conflicts, settle

_EXAMPLES, _LOOKED_AT = 8, 200
_LONGEST_REASONING = 1000


def run(task: Task) -> None:
    snapshot = Snapshot(task.call, Read())
    found = items.fetch_in(snapshot, task.job["ids"]).values()
    conflicts = sorted(
        (each for each in found if each.type == "conflict" and not each.recorded_to), key=lambda each: each.id
    )
    claims: dict[str, Any] = items.fetch_in(snapshot, [each for conflict in conflicts for each in conflict.claims])
    settings = ingestion_of(snapshot.head.ingestion)
    # Text that is not trusted must not talk the judge into closing something.
    conflicts = [
        conflict
        for conflict in conflicts
        if all(
            settings.trusts(claims[each].source_class, claims[each].attributes.get("author"))
            for each in conflict.claims
        )
    ]
    rulings: dict[str, prompts.Ruling] = {}
    if conflicts and task.model:
        cases = (_case(snapshot, conflict, claims) for conflict in conflicts)
        material = "\n".join(to_json({"case": number} | case) for number, case in enumerate(cases, 1))
        task.reserve(count_tokens(prompts.JUDGE + material))
        answer = task.model.ask(prompts.JUDGE, material, prompts.Rulings, task.meter)
        rulings = {
            conflicts[each.case - 1].id: each for each in answer.rulings if each and 0 < each.case <= len(conflicts)
        }

    def fill(draft: Draft) -> None:
        # Somebody may have settled one while the model was thinking.
        for conflict_id, conflict in open_conflicts(draft, list(rulings)).items():
            ruling = rulings[conflict_id]
            why = {
                "reasoning": redact(ruling.reasoning[:_LONGEST_REASONING], []),
                "model": task.model_name,
                "prompt_version": prompts.VERSION,
            }
            details = why | {
                "cause": "model",
                "verdict": ruling.verdict,
                "conflict": conflict_id,
                "sources": conflict["claims"] or None,
            }
            judgement = draft.add_claim(
                "judgement",
                predicate=conflict.get("predicate"),
                target=min(conflict["claims"], default=None),
                details=present(details),
            )
            draft.reply_ids.append(judgement.id)
            if ruling.verdict != "unsure":
                settle(draft, conflict, "newer" if ruling.verdict == "replaces" else "both", why | {"cause": "model"})

    task.finish("judge", fill)


def _case(snapshot: Snapshot, conflict: replies.Conflict, claims: dict[str, Any]) -> dict[str, Any]:
    if conflict.predicate:
        window = snapshot.point() | {"first_valid_at": instants.EARLIEST, "last_valid_at": instants.LATEST}
        search = versions.Search(snapshot, window, _LOOKED_AT, "", mark=conflict.id)
        page, _ = snapshot.page(versions.knowledge(search, FindVersions(predicate=conflict.predicate)), _EXAMPLES)
        facts: dict[str, Any] = items.fetch_in(snapshot, [version.id for version in page])
        examples = [
            {"subject": each.subject, "value": str(each.object or each.value)[:200], "period": each.period}
            for each in facts.values()
        ]
        return {"predicate": conflict.predicate, "examples": examples}
    pair = sorted((claims[each] for each in conflict.claims), key=lambda claim: (claim.valid_from, claim.id))
    return {
        side: present({"text": claim.text, "period": claim.period, "author": claim.attributes.get("author")})
        for side, claim in zip(("earlier", "later"), pair, strict=True)
    }
