"""Run by the SDKs' own interpreter: `hosted_sdk_calls.py SERVICE URL KEY`.

It makes, through the official SDK, the calls that `hosted_scripts` makes through the profile. Its input is a
list of canned replies, each with the name of an SDK model; it prints, for each, what that model objects to.
"""

import json
import sys
from importlib import import_module
from typing import get_args

OLD, NEW, QUESTION, METADATA = "The contact is Morgan.", "The contact is Casey.", "Who is it?", {"source": "test"}


def mem0_platform(url, key):
    from mem0 import MemoryClient

    client = MemoryClient(api_key=key, host=url)
    mine = {"user_id": "s1"}
    client.add(OLD, user_id="s1", infer=False, metadata=METADATA)
    for page in (1, 2):
        client.get_all(filters=mine, latest_only=True, page=page, page_size=100)
    client.update("m1", text=NEW)
    client.history("m1")
    client.search(QUESTION, filters=mine, top_k=100, latest_only=True)
    client.delete("m1")
    client.delete_all(user_id="s1")
    event = client.add(NEW, user_id="s1", infer=True)["event_id"]
    for _ in range(2):
        client.client.get(f"/v1/event/{event}/")  # The SDK has no call for this.


def zep(url, key):
    from zep_cloud.client import Zep

    client = Zep(base_url=url, api_key=key, max_retries=0)
    graph = client.graph.create(name="s1").uuid_

    def wait(started):
        while client.task.get(started.task.uuid_).status != "succeeded":
            pass

    wait(client.graph.episode.add(graph, data=OLD, type="text", metadata=METADATA))
    edge = list(client.graph.edge.list(graph, page_size=100))[0].uuid_  # noqa: RUF015 (to read every page)
    wait(client.graph.episode.add(graph, data=NEW, type="text"))
    client.graph.search_edges(graph, query=QUESTION, page_size=50)
    wait(client.graph.edge.delete(graph, edge))
    client.graph.delete(graph)
    client.graph.edge.update(graph, edge, fact=NEW)


def supermemory(url, key):
    from supermemory import Supermemory

    client = Supermemory(base_url=url, api_key=key, max_retries=0)

    def wait(document):
        while client.documents.get("s1", document.id).system.dreaming_status != "done":
            pass

    wait(client.add("s1", content=OLD, dreaming="instant", metadata=METADATA))
    memory = client.list("s1", "memories", limit=100).memories[0].id
    client.list("s1", "memories", limit=100, page=2)
    wait(client.add("s1", content=NEW, dreaming="instant"))
    client.search("s1", query=QUESTION, search_mode="memories", limit=50)
    client.memories.forget("s1", ids=[memory])
    client.namespaces.delete("s1")


def anthropic_memory(url, key):
    import anthropic
    from anthropic.types.shared.error_type import ErrorType

    stores = anthropic.Anthropic(base_url=url, api_key=key, max_retries=0).beta.memory_stores
    store = stores.create(name="s1").id
    stores.memories.create(store, content=OLD, path="/facts/k1.md", view="full")
    base = list(stores.memories.list(store, view="full"))[0]  # noqa: RUF015 (to read every page)
    change = {"memory_store_id": store, "content": NEW, "view": "full"}
    guard = {"type": "content_sha256", "content_sha256": base.content_sha256}
    stores.memories.update(base.id, **change, precondition=guard)
    refusal = None
    try:
        stores.memories.update(base.id, **change, precondition=guard)
    except anthropic.ConflictError as error:
        refusal = error.type
    assert refusal in get_args(ErrorType)
    list(stores.memory_versions.list(store, memory_id=base.id, view="full"))
    list(stores.memories.list(store, view="full"))
    stores.memories.delete(base.id, memory_store_id=store)
    stores.delete(store)
    stores.memories.update(base.id, **change)


def unknown_fields(value):
    """These models let any field pass, so a misspelt one has to be looked for."""
    if isinstance(value, list):
        return [name for item in value for name in unknown_fields(item)]
    if not hasattr(type(value), "model_fields"):
        return []
    nested = [getattr(value, name) for name in type(value).model_fields]
    return [*(value.model_extra or ()), *unknown_fields(nested)]


def objections(model, reply):
    from pydantic import TypeAdapter, ValidationError

    module, *names = model.split(":")
    kind = getattr(import_module(module), names[0])
    if names[1:]:
        kind = import_module("anthropic.pagination").SyncPageCursor[kind]
    try:
        return unknown_fields(TypeAdapter(kind).validate_python(reply))
    except ValidationError as error:
        return [str(error)]


if __name__ == "__main__":
    service, url, key = sys.argv[1:]
    assert url.startswith("http://127.0.0.1:")
    globals()[service.replace("-", "_")](url, key)
    json.dump([objections(model, reply) for model, reply in json.load(sys.stdin)], sys.stdout)
