"""The operations that describe, merge and unmerge entities."""

from kg import ids
from kg.engine import Call
from kg.errors import Invalid, NotFound
from kg.names import fold_name
from kg.records import Claim, Entity
from kg.schemas.replies import WriteReply
from kg.schemas.writes import AddEntities, Merge, NewEntity, Unmerge, given
from kg.writing import entity_states, naming
from kg.writing.commit import commit
from kg.writing.draft import Draft, take_each
from kg.writing.references import References, valid_period
from kg.writing.withdrawal import withdraw


def add_entities(call: Call, request: AddEntities) -> WriteReply:
    """Make entities, or give them a kind, a key, aliases or periods of existence."""

    def fill(draft: Draft) -> None:
        items = request.entities
        naming.look_up(draft, (ref for item in items for ref in (item, *(item.aliases or ()))))
        entity_states.load_claims(draft, list(draft.directory.entities.values()))
        references = References(draft, (each for item in items for each in item.sources or ()))
        take_each("entities", items, lambda item: _take(draft, references, item))
        draft.reply_entities = [draft.directory.root(entity) for entity in draft.reply_entities]

    return commit(call, "add_entities", request, fill)


def _take(draft: Draft, references: References, item: NewEntity) -> None:
    details = given(item, "kind", "key", "aliases") | references.sources(item.sources)
    start, end = valid_period(draft, item, details, None)
    claim_id = draft.ids.next(ids.CLAIM)
    renames = item.id or (item.key and draft.directory.with_key(item.key))
    entity = naming.identify(draft, item, "", claim_id)
    if item.name and (renames or fold_name(entity.name(draft.at)) == fold_name(item.key or "")):
        details["name"] = item.name
    claim = draft.add_claim(
        "entity", claim_id, mode=item.mode, subject=entity.id, valid_from=start, valid_to=end, details=details
    )
    entity_states.add_claim(draft, claim)
    for alias in item.aliases or ():
        _join_bearer(draft, claim, entity, alias)
    draft.reply_ids.append(claim.id)
    draft.reply_entities.append(entity)


def _join_bearer(draft: Draft, claim: Claim, entity: Entity, alias: str) -> None:
    """An alias makes two names one entity, unless the other has a key or only an alias: then it is a namesake."""
    directory = draft.directory
    others = [root for root in map(directory.root, directory.named(alias)) if root is not directory.root(entity)]
    if len(others) == 1:
        state = others[0].state(draft.at)
        if fold_name(state["name"]) == fold_name(alias) and not state.get("keys"):
            details = {"cause": "alias", "sources": [claim.id]}
            entity_states.add_claim(
                draft, draft.add_claim("merge", subject=others[0].id, object=entity.id, details=details)
            )


def _known(draft: Draft, text: str, field: str) -> Entity:
    if entity := draft.directory.find(text, field):
        return entity
    raise NotFound(f"{field}: no entity is known as {text!r}")


def merge(call: Call, request: Merge) -> WriteReply:
    """Say that two entities are one. Their claims then compete; a read as known before still shows two."""

    def fill(draft: Draft) -> None:
        merged, kept = (
            draft.directory.root(_known(draft, request.entity, "entity")),
            _known(draft, request.into, "into"),
        )
        if merged is draft.directory.root(kept):
            raise Invalid("into", "these are one entity already", code="already_merged")
        claim = draft.add_claim("merge", subject=merged.id, object=kept.id)
        entity_states.add_claim(draft, claim)
        draft.reply_ids, draft.reply_entities = [claim.id], [draft.directory.root(kept)]

    return commit(call, "merge", request, fill)


def unmerge(call: Call, request: Unmerge) -> WriteReply:
    """Undo a merge. Each claim goes back to the entity that it named."""

    def fill(draft: Draft) -> None:
        entity = _known(draft, request.entity, "entity")
        root = draft.directory.root(entity)
        members = entity_states.load_claims(draft, [entity])
        # By an alias, the name has come to find the whole group.
        called = [each for each in members if fold_name(each.name(draft.at)) == fold_name(request.entity)]
        entity = called[0] if len(called) == 1 else entity
        merges = [claim for claim in draft.entity_claims[entity.id] if claim.about == "merge"]
        if not merges:
            merged = ", ".join(root.member_ids(draft.at)[1:21])
            hint = f"; give the id of one that is merged into it: {merged}" if merged else ""
            raise Invalid("entity", f"is not merged into another{hint}", code="not_merged")
        for alias in (each for claim in merges for each in claim.details.get("sources", ())):
            raise Invalid(
                "entity", f"was merged by an alias; retract the claim {alias} instead", code="merged_by_alias"
            )
        withdraw(draft, merges, [])
        draft.reply_ids, draft.reply_entities = [claim.id for claim in merges], [entity, root]

    return commit(call, "unmerge", request, fill)
