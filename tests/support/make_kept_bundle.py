"""Make the signed bundle that the tests keep for this version: `python tests/support/make_kept_bundle.py`.

Run it before a version is released. Afterwards its bundle must stay as it is, because users hold bundles like it.
The private keys are thrown away.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from memaccept import __version__

KEPT = Path(__file__).resolve().parent.parent / "kept" / __version__
PLAN = """\
kind: plan
format: 1
buyer: Example Logistics Ltd
purpose: Show that a signed bundle opens in every later release.
criteria: [No acknowledged update may disappear without a word.]
deviations: [The candidate is the reference store.]
residual_risks: [More than two writers were not tested.]
signers:
  - {role: buyer, identity: dana@example.com}
  - {role: security}
adapter: sqlite
"""
SIGNERS = {
    "dana": ["buyer", "--decision=accept"],
    "sam": ["security", "--decision=accept-with-conditions", "--note=Repeat the run before go-live – on PostgreSQL."],
}


def make(scratch):
    def run(*command):
        subprocess.run(command, cwd=scratch, check=True)

    (scratch / "plan.yaml").write_text(PLAN)
    run(sys.executable, "-m", "pytest", "-q", "--mem-plan=plan.yaml", "--mem-rounds=2", "--mem-bundle=kept/bundle")
    allowed = ""
    for name, (role, *decision) in SIGNERS.items():
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", name)
        who = [f"--key={name}", f"--as={name}@example.com", f"--role={role}"]
        run(sys.executable, "-m", "memaccept", "sign", "kept/bundle", *who, *decision)
        allowed += f'{name}@example.com namespaces="memaccept-{role}" {(scratch / f"{name}.pub").read_text().strip()}\n'
    (scratch / "kept" / "allowed_signers").write_text(allowed)
    for path in (path for path in (scratch / "kept").rglob("*") if path.is_file()):
        for place in (scratch, KEPT.parents[2], sys.prefix):
            if f"{place}/".encode() in path.read_bytes():
                sys.exit(f"{path.name} holds a path of this machine: {place}")
    shutil.rmtree(KEPT, ignore_errors=True)
    shutil.copytree(scratch / "kept", KEPT)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder))
