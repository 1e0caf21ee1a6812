"""What the adapters of libraries state about them, for the release and the options in use."""

from types import SimpleNamespace

import pytest

from memaccept import Context
from memaccept.candidates.loading.registry import find
from memaccept.judge.findings.grouping import GROUPS
from memaccept.judge.guarantees import GUARANTEES

ADDRESSES = {
    "mem0": {"dsn": "postgresql://127.0.0.1/memory", "embedding_url": "http://127.0.0.1/v1"},
    "langmem": {"dsn": "postgresql://127.0.0.1/memory"},
    "graphiti": {"url": "redis://127.0.0.1:6379"},
}
LIBRARIES = ["langgraph", "mem0", "agno", "anthropic-local", "langmem", "crewai", "graphiti", "cognee"]


@pytest.fixture
def describe(tmp_path, monkeypatch):
    """The libraries are not installed here, so the release and what `open` learns are filled in."""

    def described(name, release="2.2.1", **options):
        adapter = find(name).adapter
        monkeypatch.setattr(f"{adapter.__module__}.version", lambda _: release)
        instance = adapter(adapter.Options(**ADDRESSES.get(name, {}) | options), Context("run", tmp_path, 30))
        instance._host, instance._db = "", SimpleNamespace(info=SimpleNamespace(host="127.0.0.1", port=5432))
        return instance.describe()

    return described


def stances(description, guarantee):
    promised = {claim.when: "promised" for claim in description.claims if guarantee in claim.promises}
    return promised | {claim.when: "disclaimed" for claim in description.claims if guarantee in claim.disclaims}


@pytest.mark.parametrize("name", LIBRARIES)
def test_each_library_states_claims_about_guarantees_and_findings_that_exist(describe, name):
    named = {each for claim in describe(name).claims for each in (*claim.promises, *claim.disclaims)}
    assert named
    assert named <= {*GUARANTEES, *GROUPS, "all"}


@pytest.mark.parametrize(
    ("name", "options", "guarantee", "expected"),
    [
        ("mem0", {}, "scopes-are-isolated", {None: "promised", "foreign-id": "disclaimed"}),
        ("agno", {}, "scopes-are-isolated", {None: "promised"}),
        ("mem0", {}, "no-duplicates", {None: "disclaimed"}),
        ("mem0", {"infer": True}, "no-duplicates", {"nothing-special": "promised"}),
        ("mem0", {"infer": True}, "old-values-retire", {}),
        ("mem0", {"infer": True, "style": "add"}, "old-values-retire", {None: "disclaimed"}),
        ("mem0", {"infer": True, "release": "1.0.11"}, "old-values-retire", {"nothing-special": "promised"}),
        ("graphiti", {}, "old-values-retire", {None: "disclaimed"}),
        ("graphiti", {"summaries": False}, "old-values-retire", {None: "promised"}),
    ],
)
def test_claims_follow_the_release_and_the_options(describe, name, options, guarantee, expected):
    assert stances(describe(name, **options), guarantee) == expected


def test_only_the_memory_tool_gets_its_scopes_from_the_adapter(describe):
    assert [name for name in LIBRARIES if describe(name).isolated_by_adapter] == ["anthropic-local"]


def test_mem0_is_described_as_the_installed_release_on_its_vector_store(describe):
    old = describe("mem0", "1.0.11", infer=True).storage
    new = describe("mem0", "2.2.1", infer=True, dsn=None).storage
    assert ("pgvector" in old, "only adds" in old) == (True, False)
    assert ("qdrant" in new, "only adds" in new) == (True, True)


@pytest.mark.parametrize(("options", "shared"), [({}, True), ({"lifetime": "session"}, False)])
def test_crewais_sessions_share_one_long_lived_memory_by_default(options, shared):
    crewai = find("crewai").adapter
    assert crewai.is_single_client(crewai.Options(**options)) is shared
