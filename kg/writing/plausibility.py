"""Whether a reading fits what the space knows of its names. Nobody moves house to a project."""

from contextlib import suppress

from kg.errors import Invalid
from kg.prose.statements import Statement
from kg.records import Claim, Entity
from kg.writing.draft import Draft
from kg.writing.placement import place
from kg.writing.windows import Windows

_WORK = frozenset(
    """tool software technology library framework language database app application platform service system product
    project repo repository branch channel meeting event document""".split()
)
# By predicate, the kinds that its object cannot have. Kinds are free text, so an unknown one proves nothing.
_UNFIT = {
    "lives_in": _WORK | {"person", "team", "department", "company", "organization", "organisation"},
    "works_at": (_WORK - {"service", "platform", "product"}) | {"person", "team", "club"},
}
_USES = ("uses", "works_on", "depends_on", "hosted_on", "maintains")


def is_plausible(draft: Draft, said: Statement, subject: str | None) -> bool:
    """Only "moved to" and "joined" are in question, since they fit so much else."""
    if not said.announces or said.change != "holds" or said.predicate not in _UNFIT:
        return True
    target, owner = _entity(draft, said.said), _entity(draft, subject)
    if target is None:
        return True
    if str(target.state(draft.at).get("kind")).lower() in _UNFIT[said.predicate]:
        return False
    return owner is None or said.predicate != "lives_in" or not _is_used(draft, owner, target)


def _entity(draft: Draft, name: str | None) -> Entity | None:
    with suppress(Invalid):
        found = draft.directory.find(name, "subject") if name else None
        return found and draft.directory.root(found)
    return None


def _is_used(draft: Draft, owner: Entity, target: Entity) -> bool:
    probes = (Claim("probe", "knowledge", 0, "observe", owner.id, predicate, target.id) for predicate in _USES)
    stored = Windows(draft).stored_in({place(draft, probe).slot for probe in probes})
    return any(claim.live and claim.asserts and claim.object == target.id for claim in stored)
