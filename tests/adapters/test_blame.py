"""A product's own errors are quoted as its replies, and are not put down to the adapter."""

import json
import sqlite3
from contextlib import nullcontext

import pytest

from memaccept.adapters.helpers.database import lost_connection
from memaccept.adapters.helpers.mcp import McpReply
from memaccept.candidates.profiles import adapter_from_profile
from memaccept.candidates.profiles.replies import Reply, step_outcome, write_outcome
from memaccept.contract import AdapterError, Unavailable, Write
from memaccept.evidence.echoes import held_tokens
from support.faulty_stores import SaysSavedAndStoresNothing
from support.mcp_servers import older_server
from support.profiles import NOTES, NOTES_OPTION, saved
from support.recording_server import opened, recording
from support.toy_stores import Rejects, serving

TEXT = "Tea is at three. [ref bcdfghjkmn]"


@pytest.mark.parametrize(
    ("reply", "asked", "is_held"),
    [
        ({"records": [], "last_input": TEXT}, "", False),
        ({"records": [], "request": {"body": [{"text": TEXT}]}}, "", False),
        ({"records": [], "message": f"Nothing matches {TEXT}"}, TEXT, False),
        ({"memories": [{"text": TEXT}]}, "", True),
        ({"echo": TEXT, "memories": [{"text": TEXT}]}, "", True),
    ],
)
def test_a_reply_holds_a_text_only_where_it_does_more_than_repeat_it(reply, asked, is_held):
    assert held_tokens(json.dumps(reply), asked) == ({"bcdfghjkmn"} if is_held else set())


@pytest.mark.slow
@pytest.mark.parametrize(("field", "verdict"), [("last_request", "not-met"), ("memories", "error")])
def test_a_store_that_repeats_what_it_lost_is_at_fault_and_an_adapter_that_drops_it_is(accept, field, verdict):
    class Repeats(SaysSavedAndStoresNothing):
        def add(self, scope, body):
            self.last = body
            return 201, {"id": "fact", "text": body["text"]}

        def records(self, scope, cursor):
            return 200, {"records": [], "next": None, field: [self.last]}

    with serving(Repeats()) as flags:
        run = accept(*flags)
    assert run.verdict == verdict
    assert (field in run.result["conclusion"]) == (verdict == "error")


def test_a_store_that_ignores_its_cursor_is_not_shown_with_duplicates(accept):
    class IgnoresItsCursor(Rejects):
        def records(self, scope, cursor):
            status, page = super().records(scope, cursor)
            return status, page | {"next": "more" if page["records"] else None}

    with serving(IgnoresItsCursor()) as flags:
        run = accept(*flags, "--mem-policy=reject-stale", "-k", "forced-a-then-b")
    listings = [call for call in run.calls() if call["request"]["op"] == "records"]
    assert {(len(call["records"]), call.get("complete", False)) for call in listings} == {(1, False)}


def test_a_damaged_database_is_the_products_trouble_and_a_wrong_statement_is_not(tmp_path):
    (tmp_path / "db").write_bytes(b"damaged" * 1000)
    with pytest.raises(Unavailable, match="file is not a database"), lost_connection():
        sqlite3.connect(tmp_path / "db").execute("select * from sqlite_master")
    with pytest.raises(sqlite3.ProgrammingError), lost_connection():
        sqlite3.connect(":memory:").execute("select ?")


@pytest.mark.slow
@pytest.mark.parametrize(("warm_up", "verdict"), [("# warm_up:", "unverified"), ("warm_up:", "error")])
def test_a_server_whose_store_is_corrupt_is_quoted(accept, tmp_path, warm_up, verdict):
    pytest.importorskip("mcp")
    (tmp_path / "db").write_bytes(b"damaged" * 1000)
    profile = saved(tmp_path, NOTES, {"{{ workdir }}/notes.db": str(tmp_path / "db"), "warm_up:": warm_up})
    run = accept(f"--adapter={profile}", NOTES_OPTION)
    assert run.verdict == verdict
    assert "Error executing tool" in run.result["conclusion"]
    assert "adapter" not in run.result["conclusion"].replace("the candidate behind the adapter", "")


@pytest.mark.parametrize(
    ("text", "raised"), [("database disk image is malformed", Unavailable), ("Input validation error", AdapterError)]
)
def test_a_tools_error_needs_no_rule_in_a_profile_unless_it_is_about_the_arguments(text, raised):
    failed = McpReply("save", is_error=True, text=text)
    reply = Reply(failed.raw, None, True, text, tool_failed=failed.server_trouble)
    with pytest.raises(raised, match=text):
        step_outcome("records", [], reply)
    with pytest.raises(AdapterError, match=text) if raised is AdapterError else nullcontext():
        assert write_outcome("add", [], reply) == "unknown"


@pytest.mark.parametrize("reply", [(404, "Session not found"), (400, "Bad Request: No valid session ID provided")])
def test_a_lost_session_is_quoted_and_the_next_call_starts_another(tmp_path, reply):
    pytest.importorskip("mcp")
    stdio = NOTES[NOTES.index("mcp:\n") : NOTES.index("record:")]
    adapter = adapter_from_profile(saved(tmp_path, NOTES, {stdio: "mcp: {headers: {X-Team: blue}}\n"}))
    with recording(older_server(reply, session="abc")) as server, opened(adapter, tmp_path, url=server.url) as store:
        for _ in range(2):
            with pytest.raises(Unavailable, match=f"(?s)lost the session.*{reply[1]}"):
                store.add("s", Write("One.", "A"))
    methods = [request.body["method"] for request in server.seen if request.body]
    assert [method for method in methods if method in ("initialize", "tools/call")] == ["initialize", "tools/call"] * 2
