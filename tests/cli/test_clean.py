"""`memaccept clean`."""

import subprocess
import sys

import pytest

from memaccept.runner.leftovers import is_the_kits_own
from support import running
from support.toy_stores import Keeps, serving


class WontClear(Keeps):
    stubborn = True

    def clear(self, scope):
        return (503, {"error": "busy"}) if self.stubborn else super().clear(scope)


@pytest.mark.parametrize(
    "scope", ["ma0123abcdr000001", "ma0123abcdr000001-b_2", "ma0123abcdr000001xa.b", "ma0123abcdfirstr000001"]
)
def test_the_kits_names_are_accepted(scope):
    assert is_the_kits_own(scope)


@pytest.mark.parametrize(
    "scope", ["", "production", "ma0123abcd", "ma0123abcdr000001/../x", "ma0123abcdr000001*", "ma0123abcdr000001\n"]
)
def test_no_other_name_is(scope):
    assert not is_the_kits_own(scope)


def test_a_folder_that_is_no_bundle_is_bad_input(cli, tmp_path):
    run = cli("clean", tmp_path, "--adapter=sqlite")
    assert (run.code, "is not a bundle" in run.output) == (4, True)


@pytest.mark.slow
def test_it_lists_the_scopes_asks_first_and_leaves_alone_a_name_that_was_edited_in(accept, cli, tmp_path):
    with serving(store := WontClear()) as adapter:
        run = accept(*adapter, "-k", "forced-a-then-b")
        scope, *_ = scopes = store.filled_scopes
        assert f"scopes not removed: {', '.join(scopes)}" in run.output
        failed = cli("clean", run.bundle, *adapter, "--yes")
        assert (failed.code, f"could not remove {scope}" in failed.output) == (1, True)

        store.stubborn = False
        store.add("production", {"text": "Ours.", "actor": "us"})
        evidence = run.bundle / "evidence.jsonl"
        evidence.write_text(evidence.read_text().replace('"left_behind":[', '"left_behind":["production",'))

        def answering(answer):
            command = [sys.executable, "-m", "memaccept", "clean", run.bundle, *adapter]
            return subprocess.run(command, input=answer, env=running.environment(), capture_output=True, text=True)

        assert scope in answering("n\n").stdout
        assert set(store.filled_scopes) == {*scopes, "production"}
        agreed = answering("y\n")
    assert (agreed.returncode, store.filled_scopes) == (1, ["production"])
    assert "remove it yourself: production" in agreed.stdout
