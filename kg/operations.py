"""Joins each route of the contract to the function of its name. A door exposes these, and holds no logic."""

from collections.abc import Callable, Iterable
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from kg import identity, imports, keys, redaction, sessions, spaces
from kg.audit import erasure, exports, journal, receipts, verification
from kg.contract import ROUTES, SPACE
from kg.curation import attending, report, runs
from kg.engine import Call
from kg.errors import Invalid
from kg.pipeline import requests
from kg.reading import diff, items, lineage, links, lists, versions, walks
from kg.recall import context, search, served
from kg.schemas.audit import Restore
from kg.schemas.fields import SpaceName, invalid
from kg.schemas.replies import WriteReply
from kg.transfer import backups, exporting, restoring
from kg.writing import (
    amendment,
    correction,
    entities,
    events,
    linking,
    remembering,
    resolution,
    retraction,
    review,
    statements,
)

_SPACE_NAME: TypeAdapter[str] = TypeAdapter(SpaceName)


class Operation:
    def __init__(self, function: Callable[[Call, Any], BaseModel]) -> None:
        route = ROUTES[function.__name__]
        self.function, self.name, self.group, self.role = function, route.name, route.group, route.role
        self.method, self.path, self.request, self.reply = route.method, route.path, route.request, route.reply

    def authorise(self, call: Call) -> None:
        in_space = self.path.startswith(SPACE)
        call.caller.require(self.role, call.space if in_space else None)
        try:
            if in_space:
                _SPACE_NAME.validate_python(call.space)
        except ValidationError:
            raise Invalid(
                "space", "use up to 128 letters, digits and . _ : @ -, starting with a letter or digit"
            ) from None

    def __call__(self, call: Call, fields: Any, file: Iterable[bytes] | None = None) -> BaseModel:
        self.authorise(call)
        try:
            request = self.request.model_validate(fields)
        except ValidationError as error:
            raise invalid(error, self.request) from None
        found = redaction.redact_request(request)
        reply = self.function(call, request.reading(file) if file and isinstance(request, Restore) else request)
        if isinstance(reply, WriteReply):
            reply.redacted = found + reply.redacted
        return reply


_FUNCTIONS: list[Callable[[Call, Any], BaseModel]] = [
    amendment.amend,
    *(context.build_context, context.rebuild_pack),
    *(attending.find_attention, attending.reinforce, report.get_stats),
    *(runs.act, runs.cancel_run, runs.curate, runs.find_runs, runs.get_run, runs.undo),
    *(correction.correct, correction.end),
    diff.get_diff,
    *(entities.add_entities, entities.merge, entities.unmerge),
    erasure.erase,
    events.add_events,
    exports.export_lineage,
    *(identity.get_identity, identity.put_identity),
    *(backups.back_up, backups.find_backups, exporting.export_ledger, restoring.restore, keys.export_keys),
    imports.get_import,
    items.get_item,
    *(journal.export_journal, journal.find_changes, journal.get_change),
    *(keys.create_key, keys.list_keys, keys.revoke_key, keys.rotate_key),
    lineage.get_lineage,
    linking.link,
    links.find_links,
    *(
        lists.find_conflicts,
        lists.find_entities,
        lists.find_events,
        lists.find_held,
        lists.find_predicates,
        lists.get_profile,
    ),
    receipts.find_receipts,
    remembering.remember,
    *(requests.extract, requests.find_jobs, requests.get_job, requests.retry_job),
    resolution.resolve,
    retraction.retract,
    *(review.approve, review.reject),
    *(search.recall, search.recall_batch),
    served.find_served,
    *(sessions.end_session, sessions.find_sessions, sessions.start_session),
    *(spaces.get_space, spaces.list_spaces, spaces.put_space),
    *(statements.add_knowledge, statements.add_memories, statements.declare_predicate),
    *(verification.repair, verification.verify),
    *(versions.find_knowledge, versions.find_memories, versions.get_history, versions.get_timeline),
    *(walks.find_paths, walks.get_neighbourhood),
]
_BY_NAME = {function.__name__: function for function in _FUNCTIONS}
OPERATIONS = {name: Operation(_BY_NAME[name]) for name in ROUTES}
