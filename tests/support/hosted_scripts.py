"""For each hosted service: canned replies in order, each with its SDK model, and the profile's calls for them.

`session(variant)` opens the profile. The calls assert what the profile makes of the replies.
"""

from memaccept import Query, Write
from support.hosted_sdk_calls import METADATA, NEW, OLD, QUESTION

ADD, UPDATE, QUERY = Write(OLD, "A", METADATA, "k1"), Write(NEW, "A", None, "k2"), Query(QUESTION, "contact")
AT = "2031-01-02T03:04:05Z"


def summary(listing):
    return [(record.id, record.text, record.revision, record.status) for record in listing.records]


def _mem0_page(memory, following):
    return {"count": 2, "next": following, "previous": None, "results": [memory]}


MEM0 = [
    (None, {"status": "SUCCEEDED", "results": [{"id": "m1", "event": "ADD", "data": {"memory": OLD}}]}),
    (None, _mem0_page({"id": "m1", "memory": OLD, "metadata": METADATA}, "/v3/memories/?page=2")),
    (None, _mem0_page({"id": "m2", "memory": "Other."}, None)),
    (None, {"id": "m1", "text": NEW}),
    (
        None,
        [
            {"id": "h1", "memory_id": "m1", "event": "ADD", "old_memory": None, "new_memory": OLD},
            {"id": "h2", "memory_id": "m1", "event": "UPDATE", "old_memory": OLD, "new_memory": NEW},
            {"id": "h3", "memory_id": "m1", "event": "DELETE", "old_memory": NEW, "new_memory": None},
        ],
    ),
    (None, {"results": [{"id": "m1", "memory": NEW, "score": 0.9}]}),
    (None, {"message": "Deleted."}),
    (None, {"message": "Deleting."}),
    (None, {"status": "PENDING", "event_id": "e1"}),
    (None, {"id": "e1", "status": "RUNNING"}),
    (None, {"id": "e1", "status": "SUCCEEDED", "results": []}),
]


def mem0(session):
    store = session("update")
    assert store.add("s1", ADD).outcome == "applied"
    listing = store.records("s1")
    assert (listing.complete, summary(listing)) == (True, [("m1", OLD, None, None), ("m2", "Other.", None, None)])
    base = listing.records[0]
    assert base.metadata == METADATA
    assert store.update("s1", base, UPDATE).outcome == "applied"
    assert summary(store.history("s1", base)) == [("m1", OLD, None, None), ("m1", NEW, None, None)]
    assert summary(store.recall("s1", QUERY)) == [("m1", NEW, None, None)]
    assert store.delete("s1", base).outcome == "applied"
    store.clear("s1")
    assert session("add").update("s1", base, UPDATE).outcome == "applied"


def _task(status):
    return {"uuid": "t1", "status": status}


_EPISODE = (
    "zep_cloud:AddEpisodeResult",
    (202, {"episode": {"uuid": "p1", "processed": False}, "task": _task("pending")}),
)
_SUCCEEDED = ("zep_cloud:Task", _task("succeeded"))
ZEP = [
    ("zep_cloud:Graph", (201, {"uuid": "g1", "name": "s1"})),
    _EPISODE,
    ("zep_cloud:Task", _task("processing")),
    _SUCCEEDED,
    ("zep_cloud:EdgePage", {"items": [{"uuid": "e1", "fact": OLD, "valid_at": AT}], "next_cursor": "c+1/="}),
    ("zep_cloud:EdgePage", {"items": [{"uuid": "e0", "fact": "Earlier.", "expired_at": AT}]}),
    _EPISODE,
    _SUCCEEDED,
    ("zep_cloud:EdgePage", {"items": [{"uuid": "e2", "fact": NEW}, {"uuid": "e1", "fact": OLD, "invalid_at": AT}]}),
    ("zep_cloud:AsyncResult", (202, {"task": _task("pending")})),
    _SUCCEEDED,
    ("zep_cloud:GraphDeleteResult", (202, {"task": _task("pending")})),
    ("zep_cloud:Edge", {"uuid": "e1", "fact": NEW}),
]


def zep(session):
    store = session("episode")
    assert store.create_scope("s1") == "g1"
    assert store.add("g1", ADD).outcome == "applied"
    listing = store.records("g1")
    assert listing.complete
    assert summary(listing) == [("e1", OLD, None, "current"), ("e0", "Earlier.", None, "superseded")]
    base = listing.records[0]
    assert store.update("g1", base, UPDATE).outcome == "applied"
    assert summary(store.recall("g1", QUERY)) == [("e2", NEW, None, "current"), ("e1", OLD, None, "superseded")]
    assert store.delete("g1", base).outcome == "applied"
    store.clear("g1")
    assert session("edit").update("g1", base, UPDATE).outcome == "applied"


_TIMES = {"createdAt": AT, "updatedAt": AT}
_QUEUED = ("supermemory.types:DocumentRef", {"id": "d1", "status": "queued"})


def _document(dreaming):
    system = {"status": "done", "dreamingStatus": dreaming, **_TIMES}
    return "supermemory.types:Document", {"id": "d1", "type": "text", "metadata": {}, "system": system}


def _found(name, text, latest=True):
    return {"id": name, "memory": text, "metadata": {}, "isLatest": latest, "isInference": False, "system": _TIMES}


def _memories(page, *memories):
    memories = [{"isStatic": False, "isForgotten": False, "version": 1, **memory} for memory in memories]
    pagination = {"currentPage": page, "limit": 2, "totalItems": 3, "totalPages": 2}
    return "supermemory.types:ListResponse", {
        "documents": [],
        "chunks": [],
        "memories": memories,
        "pagination": pagination,
    }


SUPERMEMORY = [
    _QUEUED,
    _document("dreaming"),
    _document("done"),
    _memories(1, _found("m1", OLD), _found("m0", "Earlier.", latest=False)),
    _memories(2, _found("m9", "Forgotten.") | {"isForgotten": True}),
    _QUEUED,
    _document("done"),
    ("supermemory.types:SearchResponse", {"results": [_found("m2", NEW) | {"similarity": 0.9}], "searchTime": 4}),
    ("supermemory.types:ForgetResult", {"count": 1, "errors": [], "matches": [{"id": "m1", "memory": OLD}]}),
    (
        "supermemory.types:NamespaceDeleted",
        {"status": "deleted", "namespace": "s1", "deletedDocumentsCount": 2, "deletedMemoriesCount": 3},
    ),
]


def supermemory(session):
    store = session(None)
    assert store.add("s1", ADD).outcome == "applied"
    listing = store.records("s1")
    assert listing.complete
    assert summary(listing) == [
        ("m1", OLD, "1", "current"),
        ("m0", "Earlier.", "1", "superseded"),
        ("m9", "Forgotten.", "1", "superseded"),
    ]
    assert store.update("s1", listing.records[0], UPDATE).outcome == "applied"
    assert summary(store.recall("s1", QUERY)) == [("m2", NEW, None, "current")]
    assert store.delete("s1", listing.records[0]).outcome == "applied"
    store.clear("s1")


_BETA, _STORES = "anthropic.types.beta:BetaManagedAgents", "anthropic.types.beta.memory_stores:BetaManagedAgents"
_SHA = {OLD: "a" * 64, NEW: "b" * 64}


def _file(text, name="mem_1"):
    common = {"memory_store_id": "memstore_1", "content": text, "content_sha256": _SHA[text], "created_at": AT}
    return common | {"id": name, "path": "/facts/k1.md", "content_size_bytes": len(text)}


def _memory(text, name="mem_1"):
    return _file(text, name) | {"type": "memory", "memory_version_id": "memver_1", "updated_at": AT}


def _version(text, operation):
    return _file(text, f"memver_{operation}") | {"type": "memory_version", "memory_id": "mem_1", "operation": operation}


_STORE = {"id": "memstore_1", "type": "memory_store", "name": "s1", "description": "", "metadata": {}}
STALE = {"type": "error", "error": {"type": "memory_precondition_failed_error", "message": "The content changed."}}
ANTHROPIC = [
    (f"{_BETA}MemoryStore", _STORE | {"created_at": AT, "updated_at": AT}),
    (f"{_STORES}Memory", _memory(OLD)),
    (f"{_STORES}Memory:page", {"data": [_memory(OLD)], "next_page": "page_2"}),
    (f"{_STORES}Memory:page", {"data": [_memory(NEW, "mem_2")], "next_page": None}),
    (f"{_STORES}Memory", _memory(NEW)),
    (None, (409, STALE)),  # No model has this body; the SDK's side checks its `type`.
    (f"{_STORES}MemoryVersion:page", {"data": [_version(NEW, "modified")], "next_page": "page_2"}),
    (f"{_STORES}MemoryVersion:page", {"data": [_version(OLD, "created")], "next_page": None}),
    (f"{_STORES}Memory:page", {"data": [_memory(NEW)], "next_page": None}),
    (f"{_STORES}DeletedMemory", {"id": "mem_1", "type": "memory_deleted"}),
    (f"{_BETA}DeletedMemoryStore", {"id": "memstore_1", "type": "memory_store_deleted"}),
    (f"{_STORES}Memory", _memory(NEW)),
]


def anthropic(session):
    store = session("guarded")
    old, new = ("mem_1", OLD, _SHA[OLD], None), ("mem_1", NEW, _SHA[NEW], None)
    scope = store.create_scope("s1")
    assert store.add(scope, ADD).record.text == OLD
    listing = store.records(scope)
    assert (listing.complete, summary(listing)) == (True, [old, ("mem_2", *new[1:])])
    base = listing.records[0]
    assert [store.update(scope, base, UPDATE).outcome for _ in range(2)] == ["applied", "conflict"]
    assert summary(store.history(scope, base)) == [old, new]
    assert summary(store.recall(scope, QUERY)) == [new]
    assert store.delete(scope, base).outcome == "applied"
    store.clear(scope)
    assert session("unguarded").update(scope, base, UPDATE).outcome == "applied"


SCRIPTS = {
    "mem0-platform": (MEM0, mem0),
    "zep": (ZEP, zep),
    "supermemory": (SUPERMEMORY, supermemory),
    "anthropic-memory": (ANTHROPIC, anthropic),
}
