"""Real bundles, throw-away SSH keys, and a forger's tools."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

import pytest

from memaccept.cli import main
from support import running

PLAN = """\
kind: plan
format: 1
buyer: Example Logistics Ltd
purpose: Choose the shared memory store for the dispatch assistants.
criteria: [No acknowledged update may disappear without a word.]
deviations: [Tested on SQLite; production will use PostgreSQL.]
residual_risks: [More than two writers were not tested.]
signers:
  - {role: buyer, identity: dana@example.com}
  - {role: security}
adapter: sqlite
rounds: 2
"""
RUNS = {
    "met": ["--mem-plan=plan.yaml"],
    "not-met": ["--mem-plan=plan.yaml", "--adapter-option=mode=last-write-wins"],
    "unplanned": [
        "--adapter=sqlite",
        "--adapter-option=mode=reject-stale",
        "--mem-policy=reject-stale",
        "--mem-rounds=1",
    ],
}
ROLES = {"dana": "buyer", "sam": "security", "lee": "legal"}
"""Who is in the allowed-signers file. Mallory has a key and is not."""


def new_key(path, *options):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path, *options], check=True)


def allowed_line(identity, key, role=None):
    namespaces = f'namespaces="memaccept-{role}" ' if role else ""
    return f"{identity} {namespaces}{Path(f'{key}.pub').read_text().strip()}\n"


@cache
def _store(base):
    folder = base / "signoff-store"
    folder.mkdir()
    (folder / "plan.yaml").write_text(PLAN)
    for name in (*ROLES, "mallory"):
        new_key(folder / name)
    return folder


@cache
def _original(store, kind):
    run = running.accept(store, *RUNS[kind])
    assert run.verdict == ("not-met" if kind == "not-met" else "met"), run.output
    return run.bundle


@dataclass
class Desk:
    """A folder to work in, with the `memaccept` command run in this process."""

    folder: Path
    store: Path
    patch: pytest.MonkeyPatch
    capture: pytest.CaptureFixture

    def __call__(self, *arguments):
        self.capture.readouterr()
        self.patch.setattr(sys, "argv", ["memaccept", *map(str, arguments)])
        with pytest.raises(SystemExit) as leaving:
            main()
        return running.Run(leaving.value.code or 0, "".join(self.capture.readouterr()))

    @property
    def allowed(self):
        return self.folder / "allowed_signers"

    def key(self, name):
        return self.store / name

    def bundle(self, kind="met", name=None):
        return Path(shutil.copytree(_original(self.store, kind), self.folder / (name or kind)))

    def sign(self, bundle, name, decision="accept", *more, role=None, key=None):
        who = ["--key", self.key(key or name), "--as", f"{name}@example.com", "--role", role or ROLES[name]]
        return self("sign", bundle, *who, "--decision", decision, *more)

    def signed(self, name=None):
        bundle = self.bundle(name=name)
        for signer in ("dana", "sam"):
            assert self.sign(bundle, signer).code == 0
        return bundle

    def verify(self, bundle):
        return self("verify", bundle, "--allowed-signers", self.allowed)

    def sign_by_hand(self, bundle, name, role, *, key=None, namespace=None, file=None, text=str, **fields):
        """What `memaccept sign` would refuse to do. `text` edits the statement before it is signed."""
        result = json.loads((bundle / "result.json").read_bytes())
        statement = {
            "kind": "signoff",
            "format": 1,
            "sha256sums": sha256((bundle / "SHA256SUMS").read_bytes()).hexdigest(),
            "run_id": result["run_id"],
            "verdict": result["verdict"],
            "identity": f"{name}@example.com",
            "role": role,
            "decision": "accept",
            "note": "",
            "date": "2030-01-02T03:04:05Z",
        } | fields
        path = bundle / "signoffs" / (file or f"{role}.{name}@example.com.json")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text(json.dumps(statement, indent=2) + "\n"))
        options = ["-f", self.key(key or name), "-n", namespace or f"memaccept-{role}"]
        subprocess.run(["ssh-keygen", "-q", "-Y", "sign", *options, path], check=True)


@pytest.fixture(name="desk")
def desk_fixture(tmp_path, tmp_path_factory, monkeypatch, capfd):
    if not shutil.which("ssh-keygen"):
        pytest.skip("needs ssh-keygen on PATH")
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)  # Whoever runs the tests may have an agent of their own.
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.chdir(tmp_path)
    desk = Desk(tmp_path, _store(tmp_path_factory.getbasetemp()), monkeypatch, capfd)
    lines = [allowed_line(f"{name}@example.com", desk.key(name), role) for name, role in ROLES.items()]
    desk.allowed.write_text("".join(lines))
    return desk


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program} on PATH")


def answers(run):
    """The three answers of `memaccept verify`."""
    lines = dict(line.split(": ", 1) for line in run.output.splitlines() if ": " in line and line[0] != " ")
    return lines["intact"], lines["reproduced"], lines["accepted"]


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit(path, old, new):
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode()))


def rebuild_sums(bundle):
    files = sorted(item for item in contents(bundle).items() if not item[0].startswith(("signoffs/", "SHA256SUMS")))
    (bundle / "SHA256SUMS").write_text("".join(f"{sha256(data).hexdigest()}  {name}\n" for name, data in files))


def claim_version(bundle, kit, judge=None):
    """Make the bundle say, in the evidence and in the result, that another release sealed it."""
    result = json.loads((bundle / "result.json").read_bytes())
    edit(bundle / "evidence.jsonl", f'"kit_version":"{result["kit_version"]}"', f'"kit_version":"{kit}"')
    result |= {"kit_version": kit} | ({} if judge is None else {"judge_version": judge})
    (bundle / "result.json").write_text(json.dumps(result))
    rebuild_sums(bundle)


def forge_met(bundle):
    for name in ("result.json", "report.html", "report.md"):
        edit(bundle / name, "not-met", "met")
    rebuild_sums(bundle)


def reseal(bundle):
    """After an edit of the evidence: the bundle that a run with that evidence would have left."""
    from memaccept.reports.bundle import derived_files, review_bundle

    review = review_bundle(bundle)
    for name, text in derived_files(review, review.finish()).items():
        (bundle / name).write_bytes(text.encode())
    rebuild_sums(bundle)


def cut_off(bundle):
    """What a run leaves when it is killed half way."""
    for name in ("SHA256SUMS", "result.json", "report.html", "report.md"):
        (bundle / name).unlink()
    evidence = (bundle / "evidence.jsonl").read_bytes()
    (bundle / "evidence.jsonl").write_bytes(evidence[: len(evidence) // 2])
