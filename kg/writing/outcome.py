"""What a change did: for its reply, for the journal, and for search indexes."""

from typing import Any

from kg import instants
from kg.reading import present
from kg.records import Touched, to_json
from kg.schemas import replies
from kg.schemas.fields import MOST_ITEMS
from kg.stores.base import Row
from kg.writing.draft import Draft
from kg.writing.revision import Revision

# The lists of a reply that hold whole items.
LISTS = ("opened", "closed", "conflicts", "entities", "held")
_MOST_LISTED = 2 * MOST_ITEMS
_MOST_NOTICES = 20
_HOW_TO_RELEASE = "What is held closes nothing until a reviewer releases it: POST /approvals with its id and a reason."


class Outcome:
    def __init__(self, draft: Draft, revision: Revision) -> None:
        self._draft, self._revision = draft, revision
        opened, closed = revision.opened_and_closed()
        lists: dict[str, list[Any]] = {
            "opened": opened,
            "closed": closed,
            "conflicts": draft.opened_conflicts,
            "entities": draft.reply_entities,
            "held": [claim for claim in draft.new_claims if "held" in claim.details],
            "retracted": [each for each, status in draft.turned.items() if status != "live"],
        }
        self._lists = {name: each[:_MOST_LISTED] for name, each in lists.items()}
        self._plain: Row = {
            "ids": draft.reply_ids,
            "jobs": list(draft.jobs),
            "notices": [*dict.fromkeys(draft.notices), *[_HOW_TO_RELEASE] * bool(lists["held"])][-_MOST_NOTICES:],
            "truncated": any(len(each) > _MOST_LISTED for each in lists.values()),
        }
        self.touched = Touched(
            [draft.directory[each] for each in draft.born | draft.restated_entities],
            [*revision.created, *revision.replaced, *revision.remarked],
            [*draft.events, *draft.retracted_events],
        )

    def reply(self) -> replies.WriteReply:
        draft, directory, lists = self._draft, self._draft.directory, self._lists
        return replies.WriteReply(
            change=replies.ChangeStamp(seq=draft.seq, recorded_at=instants.to_datetime(draft.at)),
            opened=[present.fact(version, directory) for version in lists["opened"]],
            closed=[present.fact(version, directory) for version in lists["closed"]],
            conflicts=[present.conflict(node, directory) for node in lists["conflicts"]],
            entities=[present.entity(entity, directory, draft.at) for entity in lists["entities"]],
            held=[present.claim(claim, directory) for claim in lists["held"]],
            **self._plain,
        )

    def preview(self) -> replies.WriteReply:
        before, after = (
            [present.fact(version, self._draft.directory) for version in versions[:_MOST_LISTED]]
            for versions in (self._revision.replaced, self._revision.created)
        )
        return self.reply().model_copy(update={"preview": replies.Preview(before=before, after=after)})

    def properties(self) -> Row:
        """Of the Change node, outside its hash. `outcome` is the reply by its ids, from which it can be given again."""
        listed = {
            name: [each["id"] if name == "conflicts" else each.id for each in self._lists[name]] for name in LISTS
        }
        entities, versions, events = self.touched
        items = [*(each.id for each in versions), *(each["id"] for each in events)]
        return {
            "outcome": to_json(listed | {"retracted": self._lists["retracted"]} | self._plain),
            "touched": to_json([[each.id for each in entities], items]),
            "causes": self._causes(),
        }

    def _causes(self) -> list[str] | None:
        draft = self._draft
        causes = {claim.details.get("cause") for claim in draft.new_claims}
        # What a caller closes by its id is not the rules' doing.
        by_id = any(claim.target for claim in draft.new_claims) or bool(draft.turned)
        by_rule = causes & {"opposite", "premise"} or (self._lists["closed"] and not by_id)
        return [*["rule"] * bool(by_rule), *sorted(each for each in causes if each in ("prose", "model"))] or None
