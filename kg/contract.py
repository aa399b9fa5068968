"""Every operation's role, route, request and reply, defined once for the service and its clients."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Generic, Literal, ParamSpec, TypeVar, cast, overload

from pydantic import BaseModel

from kg.schemas import admin, agents, audit, curation, fields, ingestion, reads, replies, writes
from kg.schemas import recall as search

P = ParamSpec("P")
R = TypeVar("R", bound=BaseModel)
SPACE = "/v1/spaces/{space}"


class Awaited:
    """Marks a client whose methods are coroutines."""


class Route(Generic[P, R]):
    """On a client it is a method, which takes the request's fields as keywords and gives the reply."""

    name: str

    def __init__(
        self,
        group: str,
        role: fields.Role,
        method: Literal["GET", "POST", "PUT", "DELETE"],
        path: str,
        request: Callable[P, BaseModel],
        reply: type[R],
    ) -> None:
        self.group, self.role, self.method = group, role, method
        # A parameter other than `space` is a field of the request.
        self.path = path if path.startswith("/v1") else SPACE + path
        self.request, self.reply = cast(type[BaseModel], request), reply

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, client: Awaited, owner: type) -> Callable[P, Awaitable[R]]: ...
    @overload
    def __get__(self, client: object, owner: type) -> Callable[P, R]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        return self if client is None else partial(client._perform, self)


class Contract:
    add_knowledge = Route("Write", "writer", "POST", "/knowledge", writes.AddKnowledge, replies.WriteReply)
    remember = Route("Write", "writer", "POST", "/remember", agents.Remember, replies.WriteReply)
    add_memories = Route("Write", "writer", "POST", "/memories", writes.AddMemories, replies.WriteReply)
    add_events = Route("Write", "writer", "POST", "/events", writes.AddEvents, replies.WriteReply)
    add_entities = Route("Write", "writer", "POST", "/entities", writes.AddEntities, replies.WriteReply)
    declare_predicate = Route("Write", "writer", "PUT", "/predicates/{name}", writes.Declare, replies.WriteReply)
    link = Route("Write", "writer", "POST", "/links", agents.AddLink, replies.WriteReply)

    retract = Route("Revise", "writer", "POST", "/retractions", writes.Retract, replies.WriteReply)
    end = Route("Revise", "writer", "POST", "/endings", writes.End, replies.WriteReply)
    correct = Route("Revise", "writer", "POST", "/corrections", writes.Correct, replies.WriteReply)
    amend = Route("Revise", "writer", "POST", "/amendments", writes.Amend, replies.WriteReply)
    merge = Route("Revise", "writer", "POST", "/merges", writes.Merge, replies.WriteReply)
    unmerge = Route("Revise", "writer", "POST", "/unmerges", writes.Unmerge, replies.WriteReply)
    resolve = Route("Revise", "writer", "POST", "/resolutions", writes.Resolve, replies.WriteReply)

    find_held = Route("Review", "reader", "GET", "/held", reads.Paged, replies.Page[replies.Claim])
    approve = Route("Review", "reviewer", "POST", "/approvals", writes.Review, replies.WriteReply)
    reject = Route("Review", "reviewer", "POST", "/rejections", writes.Review, replies.WriteReply)

    extract = Route("Jobs", "writer", "POST", "/extractions", ingestion.Extract, ingestion.Jobs)
    find_jobs = Route("Jobs", "reader", "GET", "/jobs", ingestion.FindJobs, replies.Page[ingestion.Job])
    retry_job = Route("Jobs", "writer", "POST", "/jobs/{id}/retry", ingestion.GetJob, ingestion.Job)
    get_job = Route("Jobs", "reader", "GET", "/jobs/{id}", ingestion.GetJob, ingestion.Job)

    recall = Route("Recall", "reader", "POST", "/recall", search.RecallRequest, search.RecallReply)
    recall_batch = Route("Recall", "reader", "POST", "/recall/batch", search.RecallBatch, search.BatchReply)
    build_context = Route("Recall", "reader", "POST", "/context", search.ContextRequest, search.Pack)
    find_served = Route("Recall", "reviewer", "GET", "/served", search.FindServed, replies.Page[search.ServedEntry])
    rebuild_pack = Route("Recall", "reviewer", "GET", "/served/{id}/pack", search.GetPack, search.Pack)

    start_session = Route("Sessions", "reader", "POST", "/sessions/start", agents.StartSession, agents.Briefing)
    end_session = Route("Sessions", "writer", "POST", "/sessions/end", agents.EndSession, replies.WriteReply)
    find_sessions = Route("Sessions", "reader", "GET", "/sessions", reads.Paged, replies.Page[agents.Session])
    put_identity = Route("Sessions", "writer", "PUT", "/identity", agents.PutIdentity, replies.WriteReply)
    get_identity = Route("Sessions", "reader", "GET", "/identity", reads.Read, agents.Identity)

    find_knowledge = Route("Ask", "reader", "GET", "/knowledge", reads.FindKnowledge, replies.Page[replies.Knowledge])
    find_memories = Route("Ask", "reader", "GET", "/memories", reads.FindMemories, replies.Page[replies.Memory])
    find_events = Route("Ask", "reader", "GET", "/events", reads.FindEvents, replies.Page[replies.Event])
    find_entities = Route("Ask", "reader", "GET", "/entities", reads.FindEntities, replies.Page[replies.Entity])
    get_profile = Route("Ask", "reader", "GET", "/entities/{entity}", reads.GetProfile, replies.Profile)
    get_neighbourhood = Route("Ask", "reader", "GET", "/neighbourhood", reads.GetNeighbourhood, replies.Neighbourhood)
    find_paths = Route("Ask", "reader", "GET", "/paths", reads.FindPaths, replies.Paths)
    find_predicates = Route("Ask", "reader", "GET", "/predicates", reads.Paged, replies.Page[replies.Predicate])
    get_item = Route("Ask", "reader", "GET", "/items/{id}", reads.GetItem, replies.Found)
    find_links = Route("Ask", "reader", "GET", "/links", agents.FindLinks, replies.Page[agents.Link])

    get_timeline = Route("Audit", "reader", "GET", "/timeline", reads.FindVersions, replies.Page[replies.Fact])
    get_history = Route("Audit", "reader", "GET", "/history", reads.FindVersions, replies.Page[replies.Fact])
    get_diff = Route("Audit", "reader", "GET", "/diff", reads.Diff, replies.Differences)
    get_lineage = Route("Audit", "reader", "GET", "/lineage/{id}", reads.GetLineage, replies.Lineage)
    find_changes = Route("Audit", "reader", "GET", "/changes", reads.FindChanges, replies.Page[replies.Change])
    get_change = Route("Audit", "reader", "GET", "/changes/{seq}", reads.GetChange, audit.ChangeInFull)
    get_import = Route("Audit", "reader", "GET", "/imports/{id}", reads.GetImport, replies.Import)
    find_conflicts = Route("Audit", "reader", "GET", "/conflicts", reads.FindConflicts, replies.Page[replies.Conflict])
    export_journal = Route("Audit", "reader", "GET", "/exports/journal", audit.ExportJournal, audit.Document)
    export_lineage = Route("Audit", "reader", "GET", "/exports/lineage/{id}", audit.ExportLineage, audit.Document)
    verify = Route("Audit", "reviewer", "GET", "/verification", audit.Verify, audit.Verification)
    repair = Route("Audit", "admin", "POST", "/repairs", audit.Repair, audit.Repaired)

    erase = Route("Erase", "admin", "POST", "/erasures", audit.Erase, audit.Erasure)
    find_receipts = Route("Erase", "reviewer", "GET", "/erasures", reads.Paged, replies.Listing[audit.Receipt])

    export_ledger = Route("Transfer", "admin", "GET", "/exports/ledger", fields.Request, audit.Download)
    restore = Route("Transfer", "admin", "POST", "/restorations", audit.Restore, audit.Restored)
    back_up = Route("Transfer", "admin", "POST", "/backups", fields.Request, audit.Backups)
    find_backups = Route("Transfer", "reviewer", "GET", "/backups", fields.Request, audit.Backups)
    export_keys = Route("Transfer", "admin", "GET", "/v1/exports/keys", fields.Request, admin.StoredKeys)

    curate = Route("Curate", "writer", "POST", "/curation/runs", curation.StartRun, curation.Run)
    find_runs = Route("Curate", "reader", "GET", "/curation/runs", reads.Paged, replies.Page[curation.Run])
    cancel_run = Route("Curate", "writer", "POST", "/curation/runs/{id}/cancellation", curation.GetRun, curation.Run)
    get_run = Route("Curate", "reader", "GET", "/curation/runs/{id}", curation.GetRun, curation.Run)
    act = Route("Curate", "writer", "POST", "/curation/actions", curation.Act, replies.WriteReply)
    undo = Route("Curate", "writer", "POST", "/undos", curation.Undo, curation.Undone)
    find_attention = Route(
        "Curate", "reader", "GET", "/attention", curation.FindAttention, replies.Page[curation.Attention]
    )
    reinforce = Route(
        "Curate", "writer", "POST", "/reinforcements", curation.Reinforce, replies.Listing[curation.Attention]
    )
    get_stats = Route("Curate", "reader", "GET", "/stats", fields.Request, curation.Stats)

    list_spaces = Route("Spaces", "reader", "GET", "/v1/spaces", reads.Paged, replies.Listing[admin.Space])
    put_space = Route("Spaces", "writer", "PUT", "", admin.SpaceSettings, admin.Space)
    get_space = Route("Spaces", "reader", "GET", "", fields.Request, admin.Space)

    create_key = Route("Keys", "admin", "POST", "/v1/keys", admin.NewKey, admin.KeyWithSecret)
    list_keys = Route("Keys", "admin", "GET", "/v1/keys", admin.ListKeys, replies.Listing[admin.Key])
    rotate_key = Route("Keys", "admin", "POST", "/v1/keys/{id}/rotation", admin.RotateKey, admin.KeyWithSecret)
    revoke_key = Route("Keys", "admin", "DELETE", "/v1/keys/{id}", admin.RevokeKey, admin.Key)


ROUTES: dict[str, Route[..., Any]] = {name: each for name, each in vars(Contract).items() if isinstance(each, Route)}
