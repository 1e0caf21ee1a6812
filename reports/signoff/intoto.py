"""The result as an in-toto statement with the test-result predicate, version 0.1."""

import json

from memaccept.judge.verdicts import Result
from memaccept.reports.bundle import SUMS
from memaccept.reports.signoff.seal import Seal


def statement(seal: Seal, result: Result) -> str:
    """WARNED means "passed with warnings" there, so an error or missing evidence is FAILED too."""
    about = {"candidate": result.candidate, "run_id": result.run_id, "verdict": result.verdict}
    inputs = {name: digest for name, digest in seal.digests.items() if name.startswith("inputs/")}
    document = {
        "_type": "https://in-toto.io/Statement/v1",
        # A subject needs a digest. A running service has none, so the subject is the run's bundle.
        "subject": [{"name": SUMS, "digest": {"sha256": seal.digest}, "annotations": about}],
        "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
        "predicate": {
            "result": "PASSED" if result.verdict == "met" else "FAILED",
            "configuration": [{"name": name, "digest": {"sha256": digest}} for name, digest in inputs.items()],
            "passedTests": [case.id for case in result.cases if case.verdict == "met"],
            "warnedTests": [],
            "failedTests": [case.id for case in result.cases if case.verdict != "met"],
        },
    }
    return json.dumps(document, indent=2) + "\n"
