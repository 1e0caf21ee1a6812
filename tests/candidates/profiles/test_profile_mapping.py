"""What a profile sends, and what it makes of replies."""

from contextlib import ExitStack

import pytest

from memaccept.contract import AdapterError, NotOffered, Query, Record, Throttled, Unavailable, Write
from support.profiles import small
from support.recording_server import HANG_UP, in_order, made, opened, recording

WRITTEN = "The contact is Morgan. [ref bcdfghjkmn]"
WRITE, BASE, QUERY = Write(WRITTEN, "A", key="k1"), Record("1", "Old.", "r1"), Query("Who?", "contact")
BODY = '{text: "{{ write.text }}"}'
RECORD = "{id: id, text: text}"
EMPTY_ON_404 = {"items: notes": "items: notes\n    outcomes: [{status: 404, matches: none, then: empty}]"}


@pytest.fixture
def serve(tmp_path):
    """A session of the small profile, with edits, on a server that gives these replies."""
    with ExitStack() as stack:

        def serve(edits, *replies, **settings):
            server = stack.enter_context(recording(in_order(*replies)))
            return stack.enter_context(
                opened(small(tmp_path, edits), tmp_path, url=server.url, **settings)
            ), server.seen

        yield serve


def note(number):
    return {"id": number, "text": f"Note {number}."}


def page(*numbers, **more):
    return {"notes": [note(number) for number in numbers], **more}


def paged(paging):
    return {"paging: {by: none}": f"paging: {paging}\n    query: {{p: '{{{{ page }}}}'}}"}


def test_values_stay_data_in_the_path_the_query_and_the_body(serve):
    text = 'a "quote" \\ {{ 7 + 7 }} {% raw %} & ü\n'
    store, seen = serve({BODY: BODY + "\n    query: {q: '{{ write.text }}'}"}, {})
    store.add("a/b?c#d e", Write(text, "A"))
    store.update("..", Record("%2F/", "Old."), WRITE)
    assert (seen[0].path, seen[0].query, seen[0].body) == ("/a%2Fb%3Fc%23d%20e", {"q": text}, {"text": text})
    assert seen[1].target == "/%2E%2E/%252F%2F"


def test_an_empty_value_never_shortens_a_path(serve):
    store, seen = serve({}, {})
    with pytest.raises(AdapterError, match="the value is empty"):
        store.clear("")
    assert seen == []


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        (
            "[10, -1.5, true, False, null, '10', 007, no, 2031-01-02]",
            [10, -1.5, True, False, None, "10", "007", "no", "2031-01-02"],
        ),
        ("{a: '{{ omit }}', b: ['{{ omit }}', '{{ write.metadata }}']}", {"b": [None]}),
        ("{a: '{{ write.actor }}-{{ 1 + 1 }} {# kept #}'}", {"a": "A-2 {# kept #}"}),
        ("\"{{ write.metadata | merge({'tags': [scope]}) }}\"", {"tags": ["s"]}),
        ("{'{{ write.key }}': \"{{ ['a', 1] | join('/') }}\"}", {"k1": "a/1"}),
    ],
)
def test_a_body_has_the_types_that_were_typed(serve, typed, sent):
    store, seen = serve({BODY: typed}, {})
    store.add("s", WRITE)
    assert repr(seen[0].body) == repr(sent)


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ write.text.__class__ }}", "there is no `__class__`"),
        ("{{ [write.text.upper] }}", "there is no `upper`"),
        ("tag-{{ write.metadata }}", "the value is null"),
        ("{{ write.actor | int }}", "invalid literal"),
        ("{{ write.text" + " | tojson" * 60 + " }}", "past the limit"),
        ("{{ write.text" + " | join(write.text)" * 10 + " }}", "past the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_template_that_cannot_be_filled_sends_nothing(serve, template, message):
    store, seen = serve({BODY: f'{{text: "{template}"}}'}, {})
    with pytest.raises(AdapterError, match=message):
        store.add("s", WRITE)
    assert seen == []


@pytest.mark.parametrize("revision", [7, "7", "007", 1767323045.25])
def test_a_revision_goes_back_with_the_type_that_it_came_with(serve, revision):
    store, seen = serve({RECORD: "{id: id, text: text, revision: v}"}, {"notes": [note(1) | {"v": revision}]})
    store.update("s", store.records("s").records[0], WRITE)
    assert repr(seen[1].body) == repr({"base": revision})


@pytest.mark.parametrize(
    ("edits", "path"),
    [
        ({"items: notes": "items: data"}, "`items: data` found nothing"),
        ({"items: notes": "items: count"}, "`items: count` gave a number"),
        ({"items: notes": "items: warnings"}, "`items: warnings` leaves out"),
        ({"items: notes": "items: notes[*].memory"}, "leaves out"),
        ({"items: notes": "items: \"notes[?state == 'actve']\""}, "leaves out"),
        ({"items: notes": "items: data || `[]`"}, "leaves out"),
        ({"items: notes": "items: notes[:1]"}, "leaves out"),
        ({RECORD: "{id: id, text: content}"}, "`record.text: content` found nothing"),
        ({RECORD: "{id: id, text: title}"}, "`record.text: title` is not the written text"),
        ({RECORD: "{id: id, text: text, revision: verison}"}, "`record.revision: verison` found nothing"),
        ({RECORD: "{id: id, text: text, metadata: meta}"}, "`record.metadata: meta` found nothing"),
        ({RECORD: "{id: id, text: text, status: state}"}, "`record.status: state` gave `active`"),
        (paged("{by: token, next: nxt}"), "`paging.next: nxt` found nothing"),
        (paged("{by: offset, more: has_more}"), "`paging.more: has_more` found nothing"),
    ],
)
def test_a_path_that_misses_is_an_error_that_shows_the_path_and_the_reply(serve, edits, path):
    item = {"id": 1, "title": "The contact", "text": WRITTEN, "state": "active", "version": 1}
    second = item | {"id": 2, "text": "Another. [ref zzzzzzzzzz]"}
    store, _ = serve(edits, {"notes": [item, second], "warnings": [], "count": 2, "next": "p2"})
    with pytest.raises(AdapterError) as raised:
        store.records("s")
    assert path in str(raised.value)
    assert "in the profile's `records`" in str(raised.value)
    assert 'GET /s -> HTTP 200\n{"notes": [{"id": 1' in str(raised.value)


def test_a_wrong_list_is_noticed_even_where_the_store_rewrites_text(serve):
    edits = {"items: notes": "items: warnings", "http: {}": "http: {}\ncandidate: {rewrites_text: true}"}
    store, _ = serve(edits, page(1, warnings=[]))
    with pytest.raises(AdapterError, match="leaves out"):
        store.records("s")


def test_a_store_that_really_lost_or_cut_a_text_is_not_excused(serve):
    store, _ = serve({}, page(), {"notes": [{"id": 1, "text": WRITTEN[:12]}]})
    assert [
        (listing.complete, [r.text for r in listing.records]) for listing in (store.records("s"), store.records("s"))
    ] == [
        (True, []),
        (True, [WRITTEN[:12]]),
    ]


def test_a_null_in_the_reply_and_a_key_declared_optional_are_no_miss(serve):
    store, _ = serve(
        {RECORD: "{id: id, text: text, actor: by.name, revision: v || null}"}, {"notes": [note(1) | {"by": None}]}
    )
    assert store.records("s").records == [Record("1", "Note 1.")]


def test_a_search_may_repeat_its_query(serve):
    store, _ = serve({}, {"found": [], "query": WRITTEN})
    assert store.recall("s", Query(WRITTEN, "")).records == []


def test_json_inside_text_can_be_read(serve):
    store, _ = serve(
        {"items: notes": "items: from_json(match(@, '^Notes. (.*)$'))"}, 'Hello.\nNotes: [{"id": 1, "text": "A."}]'
    )
    assert store.records("s").records == [Record("1", "A.")]


def test_prose_is_read_by_pattern_and_what_is_left_over_is_an_error(serve):
    edits = {"items: notes": "pattern: '^(?P<id>\\d+): (?P<text>.*)$'\n    skip: '^Found \\d+$'"}
    store, _ = serve(
        edits, "Found 2\n1: A.\n2: B.", "Found 0", "Found 1\n1: A.\nand its second line", "Index is warming up"
    )
    assert store.records("s").records == [Record("1", "A."), Record("2", "B.")]
    assert store.records("s").records == []
    for left_over in ("and its second line", "Index is warming up"):
        with pytest.raises(AdapterError, match=f"nor `skip` matches “{left_over}”"):
            store.records("s")


@pytest.mark.parametrize(
    ("paging", "replies", "asked"),
    [
        ("{by: token, next: n}", [page(1, 2, n="a b"), page(n="c"), page(3, n=None)], [None, "a b", "c"]),
        ("{by: token, next: n, more: m}", [page(1, 2, n="a", m=True), page(3, n="b", m=False)], [None, "a"]),
        ("{by: number, first: 1}", [page(1, 2), page(3), page()], [None, "2", "3"]),
        ("{by: number, first: 0, total: t}", [page(1, 2, t=3), page(3, t=3)], [None, "1"]),
        ("{by: offset}", [page(1, 2), page(3), page()], [None, "2", "3"]),
        ("{by: last-id}", [page(2, 1), page(3), page()], [None, "1", "3"]),
    ],
)
def test_a_listing_is_read_to_its_end(serve, paging, replies, asked):
    store, seen = serve(paged(paging), *replies)
    listing = store.records("s")
    assert (listing.complete, sorted(record.id for record in listing.records)) == (True, ["1", "2", "3"])
    assert [request.query.get("p") for request in seen] == asked


@pytest.mark.parametrize(
    ("edits", "replies", "reason"),
    [
        ({"    paging: {by: none}\n": ""}, [page(1, 2)], "no `paging`"),
        ({"{by: none}": "{by: none, limit: 2}"}, [page(1, 2)], "more than one reply holds"),
        ({"{by: none}": "{by: none, total: t}"}, [page(1, 2, t=5)], "2 of the 5"),
        (paged("{by: number, first: 1}"), [page(1, 2)], "only repeated"),
        (paged("{by: offset, total: t}"), [page(1, 2, t=3), page(t=3)], "2 of the 3"),
        (paged("{by: token, next: n}"), [page(1, 2, n="a"), page(n="a")], "pointed back"),
        (paged("{by: token, next: n, more: m}"), [page(1, 2, n=None, m=True)], "no way to it"),
        (paged("{by: token, next: n}"), [page(1, 2, n="a"), (429, "", {"Retry-After": 60})], "a later page failed"),
        (paged("{by: token, next: n}"), [page(1, 2, n="a"), HANG_UP], "a later page failed"),
        (paged("{by: offset, more: m}") | EMPTY_ON_404, [page(1, 2, m=True), (404, "none")], "announced is not there"),
    ],
)
def test_a_listing_that_was_not_read_to_its_end_is_incomplete(serve, edits, replies, reason):
    listing = serve(edits, *replies)[0].records("s")
    assert (listing.complete, len(listing.records)) == (False, 2)
    assert reason in listing.detail


def test_an_unmarked_text_beside_the_marked_one_that_it_replaced_is_no_wrong_path(serve):
    notes = [{"id": 1, "text": "Plain.", "before": WRITTEN}, {"id": 1, "text": WRITTEN}]
    assert [record.text for record in serve({}, {"notes": notes})[0].records("s").records] == ["Plain.", WRITTEN]


def test_a_later_page_that_is_throttled_is_asked_for_again_after_the_wait(serve):
    replies = page(1, 2, n="a"), (429, "", {"Retry-After": 0.01}), page(3, n=None)
    store, seen = serve(paged("{by: token, next: n}"), *replies)
    listing = store.records("s")
    assert (listing.complete, len(listing.records)) == (True, 3)
    assert [request.query.get("p") for request in seen] == [None, "a", "a"]


def test_a_throttled_first_page_is_left_to_the_harness_with_its_wait(serve):
    with pytest.raises(Throttled) as refusal:
        serve({}, (429, "", {"Retry-After": 7}))[0].records("s")
    assert refusal.value.retry_after == 7


def test_a_failed_read_is_empty_only_where_a_rule_says_so(serve):
    rules = "outcomes: [{status: 404, matches: no such ledger, then: empty}, {status: 501, then: not-offered}]"
    replies = [(404, "no such ledger"), (404, "no such route"), (503, ""), (501, "")]
    store, _ = serve({"items: notes": f"items: notes\n    {rules}"}, *replies)
    listing = store.records("s")
    assert (listing.complete, listing.records) == (True, [])
    for error in (AdapterError, Unavailable, NotOffered):
        with pytest.raises(error):
            store.records("s")


@pytest.mark.parametrize(
    ("reply", "outcome", "throttled"),
    [
        ({}, "applied", False),
        ({"refused": "stale"}, "conflict", False),
        ((409, ""), "conflict", False),
        ((429, {"refused": "stale"}), "failed", True),
        ((503, ""), "unknown", False),
    ],
)
def test_the_first_matching_rule_decides_and_the_write_is_sent_once(serve, reply, outcome, throttled):
    store, seen = serve({BODY: BODY + "\n    outcomes: [{where: \"refused == 'stale'\", then: conflict}]"}, reply)
    result = store.add("s", WRITE)
    assert (result.outcome, result.throttled, len(seen)) == (outcome, throttled, 1)


def test_a_reply_that_no_rule_matches_is_an_error_and_a_lost_one_is_not_sent_again(serve):
    store, seen = serve({}, (418, "teapot"), HANG_UP)
    with pytest.raises(AdapterError, match=r"(?s)no rule in `outcomes` matches.*HTTP 418.teapot"):
        store.update("s", BASE, WRITE)
    with pytest.raises(Unavailable):
        store.update("s", BASE, WRITE)
    assert len(seen) == 2


POLLED = {
    BODY: BODY
    + """
    outcomes: [{status: 202, then: pending}]
    item: stored
    poll:
      request: GET /jobs/{{ reply.job }}
      every_seconds: 0.001
      outcomes: [{where: stored, then: applied}, {where: waiting, then: pending}]"""
}


def test_a_pending_write_is_polled_through_trouble_and_never_sent_again(serve):
    replies = [(202, {"job": "j/1"}), {"waiting": True}, (429, ""), (502, ""), HANG_UP, {"stored": note(1)}]
    store, seen = serve(POLLED, *replies)
    result = store.add("s", WRITE)
    assert (result.outcome, result.record) == ("applied", Record("1", "Note 1."))
    assert [f"{request.method} {request.path}" for request in seen] == ["POST /s"] + ["GET /jobs/j%2F1"] * 5


def test_a_write_still_pending_at_the_deadline_is_unknown(serve):
    result = serve(POLLED, (202, {"job": 1}), {"waiting": True}, timeout=0.2)[0].add("s", WRITE)
    assert (result.outcome, result.detail) == ("unknown", "still pending after 0.18 s")


def test_a_poll_is_not_made_again_before_the_time_that_its_429_names(serve):
    store, seen = serve(POLLED, (202, {"job": 1}), (429, "", {"Retry-After": 60}), {"stored": note(1)})
    assert (store.add("s", WRITE).outcome, len(seen)) == ("unknown", 2)


def test_ids_from_set_up_reach_the_sessions_and_the_tear_down(tmp_path):
    more = """operations:
  setup: {request: POST /orgs, keep: {org: id, token: token}}
  teardown: {request: "DELETE /orgs/{{ shared.org }}"}
  create_scope: {request: "POST /orgs/{{ shared.org }}/books", scope: ledger.id}
"""
    adapter = small(tmp_path, {"operations:\n": more})
    with recording(in_order({"id": 41, "token": "made-at-set-up"}, {"ledger": {"id": "b7"}})) as server:
        keeper = made(adapter, tmp_path, url=server.url)
        with opened(adapter, tmp_path, url=server.url, shared=keeper.setup()) as session:
            assert session.create_scope("s") == "b7"
        keeper.teardown()
    assert [request.path for request in server.seen] == ["/orgs", "/orgs/41/books", "/orgs/41"]
    assert keeper.context.secrets == {"made-at-set-up"}


def test_the_description_has_the_variant_and_a_version_from_outside_but_no_secret(serve):
    more = """http: {}
options: {version: {}, password: {}}
candidate: {version: "{{ options.version }}", pace_seconds: 0.5, storage: Plain.}
variants: {plain: {}, odd: {candidate: {storage: Odd., rewrites_text: true}}}"""
    told = serve({"http: {}": more}, {}, version="1.10", password="hunter-two", variant="odd")[0].describe()
    assert (told.name, told.version, told.storage, told.rewrites_text, told.pace_seconds) == (
        "small",
        "1.10",
        "Odd.",
        True,
        0.5,
    )
    assert told.configuration == {"version": "1.10", "variant": "odd"}
    assert told.host.startswith("127.0.0.1:")
