"""Listing, starting and checking adapters."""

import subprocess
import sys

import pytest

from support.profiles import saved
from support.servers import free_port, reference_server
from support.toy_stores import Fact, Keeps, serving

ODD = "support.odd_adapters:"


def test_the_list_says_what_each_adapter_exposes(cli):
    listing = cli("adapters").output
    assert "sqlite\n  The kit's own reference store" in listing
    assert "optional operations: update, resolve, delete, records, history, batch, append, add_expiring" in listing
    assert "dsn (required), isolation" in listing
    assert "broken" not in listing


@pytest.mark.slow
def test_the_python_starter_runs_at_once_and_is_never_overwritten(cli, accept, tmp_path):
    assert cli("new-adapter", "acme-memory").code == 0
    assert cli("check-adapter", "acme_memory.py").code == 0
    run = accept("--adapter=acme_memory.py", "--mem-rounds=2")
    assert (run.verdict, run.result["candidate"]["name"]) == ("met", "acme-memory")
    (tmp_path / "acme_memory.py").write_text("# our work")
    assert cli("new-adapter", "acme-memory").code == 4
    assert (tmp_path / "acme_memory.py").read_text() == "# our work"


@pytest.mark.slow
def test_the_yaml_starter_runs_on_the_served_reference(cli, accept):
    assert cli("new-adapter", "acme", "--yaml").code == 0
    with reference_server() as url:
        assert accept("--adapter=acme.yaml", f"--adapter-option=url={url}", "--mem-rounds=2").verdict == "met"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["../acme", "1st", "a b", ""])
def test_a_name_that_is_no_file_name_is_refused(cli, tmp_path, name):
    assert cli("new-adapter", name).code == 4
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_an_adapter_in_another_package_is_found_through_its_entry_point(cli, accept, tmp_path):
    cli("new-adapter", "acme")
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "memaccept-acme"\nversion = "1"\n'
        '[project.entry-points."memaccept.adapters"]\nacme = "acme:AcmeAdapter"\n'
        '[tool.setuptools]\npy-modules = ["acme"]\n'
    )
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--target=site", "."]
    subprocess.run(install, cwd=tmp_path, check=True)
    (tmp_path / "acme.py").unlink()
    installed = {"PYTHONPATH": str(tmp_path / "site")}
    assert accept("--adapter=acme", "--mem-rounds=2", env=installed).verdict == "met"
    assert "acme\n" in cli("adapters", env=installed).output


@pytest.mark.slow
def test_a_missing_library_is_named_before_anything_runs(accept, tmp_path):
    (tmp_path / "ours.py").write_text(
        "from memaccept.adapters.sqlite import Sqlite\nclass Ours(Sqlite):\n    requires = ('not_installed',)"
    )
    run = accept("--adapter=ours.py")
    assert run.code == 4
    assert "needs not_installed" in run.output


@pytest.mark.slow
def test_every_operation_of_the_reference_checks_out(cli):
    run = cli("check-adapter", "sqlite")
    assert run.code == 0, run.output
    for operation in ("add and update", "records", "recall", "scopes", "history", "resolve", "delete", "clear"):
        assert f"met {operation}:" in run.output


@pytest.mark.slow
def test_a_text_lost_in_translation_is_the_adapters_fault(cli, accept):
    run = cli("check-adapter", f"{ODD}TranslatesTheWrongField")
    assert run.code == 1
    assert "The adapter is at fault" in run.output
    assert accept(f"--adapter={ODD}TranslatesTheWrongField").verdict == "error"


class Forgets(Keeps):
    def add(self, scope, body):
        return 201, {"id": "fact", "text": body["text"]}


class Leaks(Keeps):
    def records(self, scope, cursor):
        return super().records(scope.removesuffix("other"), cursor)


class NewestFirst(Keeps):
    def history(self, fact):
        return 200, {"records": self.rows(fact)[::-1]}


class NeverDeletes(Keeps):
    def delete(self, fact):
        return 204, None


class NeverClears(Keeps):
    def clear(self, scope):
        return 204, None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("store", "line"),
    [
        (Forgets, "not-met add and update:"),
        (Leaks, "not-met scopes:"),
        (NewestFirst, "not-met history: The history puts A's update"),
        (NeverClears, "not-met clear:"),
        (NeverDeletes, "not-met delete:"),
    ],
)
def test_a_store_that_misbehaves_alone_is_shown_with_its_raw_reply(cli, store, line):
    with serving(store()) as (_, url):
        run = cli("check-adapter", "http", url)
    assert run.code == 1
    assert line in run.output
    assert "raw reply to" in run.output


@pytest.mark.slow
def test_an_unreachable_candidate_is_a_broken_set_up(cli):
    run = cli("check-adapter", "http", f"--adapter-option=url=http://127.0.0.1:{free_port()}")
    assert run.code == 1
    assert "error set-up: The candidate can't be reached" in run.output


@pytest.mark.parametrize(("flags", "limit"), [((), 75), (("--mem-timeout=30",), 30)])
@pytest.mark.slow
def test_checking_and_cleaning_take_the_adapters_time_limit_unless_one_is_given(accept, cli, tmp_path, flags, limit):
    adapter, limits = ODD + "NotesItsTimeLimit", tmp_path / "limits.txt"
    left_a_scope = accept(f"--adapter={ODD}Misbehaves", "--adapter-option=how=keeps-scopes", "-k", "forced-a-then-b")
    cli("check-adapter", adapter, *flags, env={"LIMITS_FILE": str(limits)})
    cli("clean", left_a_scope.bundle, f"--adapter={adapter}", "--yes", *flags, env={"LIMITS_FILE": str(limits)})
    assert [float(line) for line in limits.read_text().splitlines()] == [limit, limit]


class ListsPreviews(Keeps):
    """Only a fetch gives the whole text."""

    def __init__(self, characters):
        super().__init__()
        self.characters = characters

    def shown(self, rows):
        return [row | {"text": self.preview(row["text"])} for row in rows]

    def preview(self, text):
        return text if len(text) <= self.characters else f"{text[: self.characters]}..."

    def route(self, method, path, body):
        match method, path.split("/")[1:]:
            case "GET", ["scopes", scope, "records", id_]:
                return 200, self.live(Fact(scope, id_))[-1]
        return super().route(method, path, body)


PREVIEWED = """\
kind: profile
format: 1
name: previewed
http: {}
record: {id: id, text: text}
outcomes: [{status: 2xx, then: applied}]
operations:
  add:
    request: POST /scopes/{{ scope }}/records
    body: {text: "{{ write.text }}", actor: "{{ write.actor }}"}
  update:
    request: PUT /scopes/{{ scope }}/records/{{ base.id }}
    body: {text: "{{ write.text }}", actor: "{{ write.actor }}", base_revision: "{{ base.revision }}"}
  recall: {request: "POST /scopes/{{ scope }}/recall", items: records}
  clear: {request: "DELETE /scopes/{{ scope }}"}
  records:
    request: GET /scopes/{{ scope }}/records
    items: records
    record: {revision: revision}
    paging: {by: none}
"""


@pytest.mark.slow
@pytest.mark.parametrize(("characters", "line"), [(40, "add and update:"), (500, "not-met long text:")])
def test_a_listing_of_previews_is_noticed_with_advice(cli, tmp_path, characters, line):
    with serving(ListsPreviews(characters)) as (_, url):
        run = cli("check-adapter", saved(tmp_path, PREVIEWED), url)
    assert run.code == 1
    assert line in run.output
    assert "add `fetch` to the operation" in run.output, run.output


@pytest.mark.slow
def test_a_listing_of_previews_checks_out_with_a_fetch(cli, tmp_path):
    fetch = '    fetch: {request: "GET /scopes/{{ scope }}/records/{{ record.id }}"}\n'
    with serving(ListsPreviews(500)) as (_, url):
        run = cli("check-adapter", saved(tmp_path, PREVIEWED + fetch), url)
    assert run.code == 0, run.output
    assert "met long text:" in run.output


ONE_WRITER = """\
from memaccept.adapters.sqlite import Sqlite


class OneWriter(Sqlite):
    single_client = {}

    def open(self):
        (self.context.workdir / "lock").touch(exist_ok=False)
        super().open()
"""


@pytest.mark.slow
def test_a_product_that_admits_one_client_is_told_how_to_declare_that(cli, tmp_path):
    (tmp_path / "undeclared.py").write_text(ONE_WRITER.format(False))
    (tmp_path / "declared.py").write_text(ONE_WRITER.format(True))
    run = cli("check-adapter", "undeclared.py")
    assert run.code == 1
    assert "declare `single_client = True` in the adapter, or `single_client: true` in the profile" in run.output
    assert "FileExistsError" in run.output
    assert cli("check-adapter", "declared.py").code == 0


LOCKS_ON_WRITING = """\
import fcntl

from memaccept import WriteResult
from memaccept.adapters.sqlite import Sqlite


class LocksOnWriting(Sqlite):
    def open(self):
        self.lock = (self.context.workdir / "lock").open("w")
        self.{when}()
        super().open()

    def waits(self):
        pass

    def takes_the_lock(self):
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def add(self, scope, write):
        return super().add(scope, write) if self.takes_the_lock() else WriteResult("failed", detail="it is locked")
"""


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("when", ["takes_the_lock", "waits"], ids=["on opening", "on the first write"])
def test_a_product_that_opens_twice_and_admits_one_writer_is_told_so_too(accept, tmp_path, when):
    (tmp_path / "locks.py").write_text(LOCKS_ON_WRITING.format(when=when))
    run = accept("--adapter=locks.py", "--mem-rounds=0")
    assert run.verdict == "error"
    assert "declare `single_client = True` in the adapter" in run.result["conclusion"]
    assert "Its write gave: it is locked" in run.output
    assert [case["id"] for case in run.result["cases"] if case["rounds"]] == ["sanity"]
