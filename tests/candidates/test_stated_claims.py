"""Claims and an adapter's own isolation, as a profile or `GET /info` states them."""

import json
import re
from typing import get_args

import pytest
import yaml

from memaccept import AdapterError, Claim
from memaccept.candidates.loading.registry import find
from memaccept.candidates.profiles import adapter_from_profile
from memaccept.contract.claims import Circumstance
from support.profiles import NOTES, NOTES_OPTION, STARTER, saved, small
from support.recording_server import opened, recording
from support.running import ROOT

STATED = {"text": "Overlaps are undefined.", "source": "The manual", "disclaims": ["all"], "when": "concurrent"}
CLAIM = Claim("Overlaps are undefined.", "The manual", disclaims=("all",), when="concurrent")
INFO = {"protocol": 1, "name": "Notes", "version": "2.1"}
SERVER = NOTES_OPTION.partition("server=")[2]


def described(adapter, folder, reply=None, **options):
    with recording(lambda _: reply) as server, opened(adapter, folder, url=server.url, **options) as store:
        return store.describe()


def stating(folder, **sections):
    lines = [f"{key}: {json.dumps(value)}" for key, value in sections.items()]
    return small(folder, {"http: {}": "\n".join(["http: {}", *lines])})


def documented(page, language):
    section = (ROOT / "docs" / page).read_text("utf-8").partition("## Claims")[2]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


def test_a_profile_states_claims_and_its_own_isolation(tmp_path):
    description = described(stating(tmp_path, candidate={"claims": [STATED], "isolated_by_adapter": "a key"}), tmp_path)
    assert (description.claims, description.isolated_by_adapter) == ((CLAIM,), "a key")


def test_a_variants_claims_replace_the_profiles(tmp_path):
    variants = {"same": {}, "silent": {"candidate": {"claims": []}}}
    adapter = stating(tmp_path, candidate={"claims": [STATED]}, variants=variants)
    assert [described(adapter, tmp_path, variant=name).claims for name in variants] == [(CLAIM,), ()]


def test_only_if_keeps_a_claim_to_the_options_that_it_holds_for(tmp_path):
    claim = STATED | {"only_if": "{{ options.mode == 'loose' }}"}
    adapter = stating(tmp_path, options={"mode": {}}, candidate={"claims": [claim]})
    assert [described(adapter, tmp_path, mode=mode).claims for mode in ("loose", "strict")] == [(CLAIM,), ()]


def test_only_if_takes_no_text_for_true(tmp_path):
    adapter = stating(tmp_path, options={"on": {}}, candidate={"claims": [STATED | {"only_if": "{{ options.on }}"}]})
    with pytest.raises(AdapterError, match="has to give true or false"):
        described(adapter, tmp_path, on="false")


def test_the_starters_examples_work_once_uncommented(tmp_path):
    text = re.sub(r"(?m)^  # (claims:|isolated_by_adapter:|  )", r"  \1", STARTER.read_text())
    description = described(adapter_from_profile(saved(tmp_path, text)), tmp_path, INFO)
    assert [(claim.disclaims, claim.when) for claim in description.claims] == [(("writes-are-kept",), "concurrent")]
    assert description.isolated_by_adapter == "a prefix on each key"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "isolation"), [("workdir", ""), ("folder", "starting a server of its own for each scope")]
)
def test_a_stdio_server_for_each_scope_is_the_adapters_isolation(tmp_path, data, isolation):
    text = NOTES.replace("{{ workdir }}", f"{{{{ {data} }}}}") + documented("profiles.md", "yaml")
    with opened(adapter_from_profile(saved(tmp_path, text)), tmp_path, server=SERVER) as store:
        description = store.describe()
    assert description.isolated_by_adapter == isolation
    assert [claim.when for claim in description.claims] == [None, "foreign-id"]


def test_info_states_claims_and_a_shims_isolation_as_documented(tmp_path):
    description = described(find("http").adapter, tmp_path, json.loads(documented("http-protocol.md", "json")))
    assert [(claim.disclaims, claim.when) for claim in description.claims] == [(("writes-are-kept",), "concurrent")]
    assert description.isolated_by_adapter == "a prefix on each key"


@pytest.mark.parametrize(
    ("claims", "message"),
    [
        (STATED, "expected `claims` (list)"),
        (["Overlaps are undefined."], "`claims.0`: expected an object"),
        ([STATED, {"text": "Ids are global.", "disclaims": ["all"]}], "`claims.1.source`: this key is required"),
        ([STATED | {"disclaims": "all"}], "`claims.0.disclaims`: expected an array"),
        ([STATED | {"disclaims": []}], "`claims.0`: expected `promises` or `disclaims`"),
        ([STATED | {"when": "racing"}], "`claims.0.when`: Input should be 'nothing-special'"),
        ([STATED | {"wen": "fault"}], "`claims.0.wen`: unknown key"),
    ],
)
def test_a_malformed_claim_in_info_is_named_by_its_key(tmp_path, claims, message):
    with pytest.raises(AdapterError, match=re.escape(message)):
        described(find("http").adapter, tmp_path, INFO | {"claims": claims})


def test_the_manual_and_the_openapi_description_list_every_circumstance():
    table = (ROOT / "docs/profiles.md").read_text("utf-8").partition("| `when` | the finding takes |")[2]
    schemas = yaml.safe_load((ROOT / "adapters/sqlite/openapi.yaml").read_bytes())["components"]["schemas"]
    assert set(re.findall(r"^\| `([a-z-]+)` \|", table, re.MULTILINE)) == set(get_args(Circumstance))
    assert set(schemas["Claim"]["properties"]["when"]["enum"]) == {*get_args(Circumstance), None}
