"""Every operation, defined once. A door exposes this table and holds no logic of its own."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from kg import keys, redaction, spaces
from kg.audit import erasure, exports, journal, receipts, verification
from kg.engine import Call, Role
from kg.errors import Invalid
from kg.pipeline import requests
from kg.reading import diff, items, lineage, lists, versions, walks
from kg.recall import context, search, served
from kg.schemas.fields import SpaceName, invalid
from kg.schemas.replies import WriteReply
from kg.writing import amendment, correction, entities, events, resolution, retraction, review, statements

_SPACE = "/v1/spaces/{space}"
_SPACE_NAME: TypeAdapter[str] = TypeAdapter(SpaceName)


@dataclass(frozen=True)
class Operation:
    group: str
    role: Role
    method: Literal["GET", "POST", "PUT", "DELETE"]
    # A parameter other than `space` is a field of the request.
    path: str
    function: Callable[[Call, Any], BaseModel]

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def request(self) -> type[BaseModel]:
        model: type[BaseModel] = inspect.get_annotations(self.function)["request"]
        return model

    @cached_property
    def reply(self) -> type[BaseModel]:
        model: type[BaseModel] = inspect.get_annotations(self.function)["return"]
        return model

    def authorise(self, call: Call) -> None:
        in_space = self.path.startswith(_SPACE)
        call.caller.require(self.role, call.space if in_space else None)
        try:
            if in_space:
                _SPACE_NAME.validate_python(call.space)
        except ValidationError:
            raise Invalid(
                "space", "use up to 128 letters, digits and . _ : @ -, starting with a letter or digit"
            ) from None

    def __call__(self, call: Call, fields: Any) -> BaseModel:
        self.authorise(call)
        try:
            request = self.request.model_validate(fields)
        except ValidationError as error:
            raise invalid(error, self.request) from None
        found = redaction.redact_request(request)
        reply = self.function(call, request)
        if isinstance(reply, WriteReply):
            reply.redacted = found + reply.redacted
        return reply


OPERATIONS = {
    operation.name: operation
    for operation in (
        Operation("Write", "writer", "POST", f"{_SPACE}/knowledge", statements.add_knowledge),
        Operation("Write", "writer", "POST", f"{_SPACE}/memories", statements.add_memories),
        Operation("Write", "writer", "POST", f"{_SPACE}/events", events.add_events),
        Operation("Write", "writer", "POST", f"{_SPACE}/entities", entities.add_entities),
        Operation("Write", "writer", "PUT", f"{_SPACE}/predicates/{{name}}", statements.declare_predicate),
        Operation("Revise", "writer", "POST", f"{_SPACE}/retractions", retraction.retract),
        Operation("Revise", "writer", "POST", f"{_SPACE}/endings", correction.end),
        Operation("Revise", "writer", "POST", f"{_SPACE}/corrections", correction.correct),
        Operation("Revise", "writer", "POST", f"{_SPACE}/amendments", amendment.amend),
        Operation("Revise", "writer", "POST", f"{_SPACE}/merges", entities.merge),
        Operation("Revise", "writer", "POST", f"{_SPACE}/unmerges", entities.unmerge),
        Operation("Revise", "writer", "POST", f"{_SPACE}/resolutions", resolution.resolve),
        Operation("Review", "reader", "GET", f"{_SPACE}/held", lists.find_held),
        Operation("Review", "reviewer", "POST", f"{_SPACE}/approvals", review.approve),
        Operation("Review", "reviewer", "POST", f"{_SPACE}/rejections", review.reject),
        Operation("Jobs", "writer", "POST", f"{_SPACE}/extractions", requests.extract),
        Operation("Jobs", "reader", "GET", f"{_SPACE}/jobs", requests.find_jobs),
        Operation("Jobs", "writer", "POST", f"{_SPACE}/jobs/{{id}}/retry", requests.retry_job),
        Operation("Jobs", "reader", "GET", f"{_SPACE}/jobs/{{id}}", requests.get_job),
        Operation("Recall", "reader", "POST", f"{_SPACE}/recall", search.recall),
        Operation("Recall", "reader", "POST", f"{_SPACE}/recall/batch", search.recall_batch),
        Operation("Recall", "reader", "POST", f"{_SPACE}/context", context.build_context),
        Operation("Recall", "reviewer", "GET", f"{_SPACE}/served", served.find_served),
        Operation("Recall", "reviewer", "GET", f"{_SPACE}/served/{{id}}/pack", context.rebuild_pack),
        Operation("Ask", "reader", "GET", f"{_SPACE}/knowledge", versions.find_knowledge),
        Operation("Ask", "reader", "GET", f"{_SPACE}/memories", versions.find_memories),
        Operation("Ask", "reader", "GET", f"{_SPACE}/events", lists.find_events),
        Operation("Ask", "reader", "GET", f"{_SPACE}/entities", lists.find_entities),
        Operation("Ask", "reader", "GET", f"{_SPACE}/entities/{{entity}}", lists.get_profile),
        Operation("Ask", "reader", "GET", f"{_SPACE}/neighbourhood", walks.get_neighbourhood),
        Operation("Ask", "reader", "GET", f"{_SPACE}/paths", walks.find_paths),
        Operation("Ask", "reader", "GET", f"{_SPACE}/predicates", lists.find_predicates),
        Operation("Ask", "reader", "GET", f"{_SPACE}/items/{{id}}", items.get_item),
        Operation("Audit", "reader", "GET", f"{_SPACE}/timeline", versions.get_timeline),
        Operation("Audit", "reader", "GET", f"{_SPACE}/history", versions.get_history),
        Operation("Audit", "reader", "GET", f"{_SPACE}/diff", diff.get_diff),
        Operation("Audit", "reader", "GET", f"{_SPACE}/lineage/{{id}}", lineage.get_lineage),
        Operation("Audit", "reader", "GET", f"{_SPACE}/changes", journal.find_changes),
        Operation("Audit", "reader", "GET", f"{_SPACE}/changes/{{seq}}", journal.get_change),
        Operation("Audit", "reader", "GET", f"{_SPACE}/conflicts", lists.find_conflicts),
        Operation("Audit", "reader", "GET", f"{_SPACE}/exports/journal", journal.export_journal),
        Operation("Audit", "reader", "GET", f"{_SPACE}/exports/lineage/{{id}}", exports.export_lineage),
        Operation("Audit", "reviewer", "GET", f"{_SPACE}/verification", verification.verify),
        Operation("Audit", "admin", "POST", f"{_SPACE}/repairs", verification.repair),
        Operation("Erase", "admin", "POST", f"{_SPACE}/erasures", erasure.erase),
        Operation("Erase", "reviewer", "GET", f"{_SPACE}/erasures", receipts.find_receipts),
        Operation("Spaces", "reader", "GET", "/v1/spaces", spaces.list_spaces),
        Operation("Spaces", "writer", "PUT", _SPACE, spaces.put_space),
        Operation("Spaces", "reader", "GET", _SPACE, spaces.get_space),
        Operation("Keys", "admin", "POST", "/v1/keys", keys.create_key),
        Operation("Keys", "admin", "GET", "/v1/keys", keys.list_keys),
        Operation("Keys", "admin", "POST", "/v1/keys/{id}/rotation", keys.rotate_key),
        Operation("Keys", "admin", "DELETE", "/v1/keys/{id}", keys.revoke_key),
    )
}
