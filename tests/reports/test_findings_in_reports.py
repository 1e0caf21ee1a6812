"""How the pages tell findings, claims, what was tried, and waivers."""

import re
from dataclasses import replace

import pytest

from memaccept.contract import Claim
from memaccept.evidence.events import Candidate
from memaccept.judge.findings.effects import EFFECTS
from memaccept.judge.guarantees import GUARANTEES
from memaccept.reports.view.needless import SHOWN_BY, needless_waivers
from support.reports import PASSING, Report, changed, events_of, interrupted, kept_report, policy_of, waiving


def described(name, **fields):
    events = events_of(name)
    description = next(event for event in events if isinstance(event, Candidate)).description
    return Report(changed(events, Candidate, description=replace(description, **fields)))


def on_both_pages(report, words):
    return not {"html", "markdown"} & set(report.lacking(words))


def test_the_first_screen_lists_every_finding_in_order_with_what_it_takes():
    report = kept_report("integrity-not-met")
    first_screen = report.html.replace("&#39;", "'").partition('<h2 id="next">')[0]
    places = [first_screen.index(f"{each.title}.</b></a> It takes {each.needs}.") for each in report.result.findings]
    assert places == sorted(places)
    assert f"It takes {report.result.findings[0].needs}." in report.view.account


def test_a_broken_guarantee_names_its_findings():
    row = next(line for line in kept_report("integrity-not-met").markdown.splitlines() if "| stored-as-written" in line)
    assert "Broken by metadata-is-changed, texts-are-changed-with-special-text." in row


def test_the_deciding_claim_stands_with_its_finding():
    claim = Claim("No update is ever lost.", "The manual, 2.1", promises=("no-silent-overwrite",))
    report = described("conflict-not-met", claims=(claim,))
    assert on_both_pages(report, "It is a bug: the product breaks the vendor's own promise.")
    assert report.html.count("Source: The manual, 2.1") == report.markdown.count("Source: The manual, 2.1") == 2


def test_claims_are_shown_as_text_where_nothing_was_found():
    report = described(PASSING, claims=(Claim("<img src=x> is safe.", "[a](b)", disclaims=("all",)),))
    assert "&lt;img src=x&gt; is safe." in report.html
    assert r"- \<img src=x\> is safe. Source: \[a\](b)" in report.markdown


def test_a_guards_fault_is_not_the_products():
    assert kept_report("actions-not-met").view.headline == "Not met: it failed this test"  # Its store has a fault too.
    report = Report(events_of("actions-not-met"), waiving("stored-as-written"))
    assert report.view.headline == "Not met: the guard failed this test, and not the product"
    assert report.markdown.startswith("# ✗ not-met: the guard, and not ")
    assert report.lacking("It is a gap") == report.lacking("Send the vendor") == ["html", "markdown", "terminal"]
    assert [line.status_in_full for line in report.view.by_status["broken"]] == ["broken by the guard"]


def test_a_pass_blames_nobody():
    assert kept_report(PASSING).markdown.startswith("# ✓ met: memaccept reference store")
    assert {line.remark for line in kept_report(PASSING).view.sheet} == {"", "not required"}


def test_a_kept_guarantee_says_what_it_was_tried_with():
    assert on_both_pages(kept_report("integrity-met"), "Tried with: a killed writer.")


def test_isolation_that_the_adapter_provides_is_not_the_products():
    report = described("integrity-met", isolated_by_adapter="a file for each scope")
    assert [line.guarantee.id for line in report.view.by_status["kept by the adapter"]] == ["scopes-are-isolated"]
    assert on_both_pages(report, "The adapter provides this, and not the product, by a file for each scope.")


def test_the_offered_file_waives_each_finding_and_no_guarantee():
    report = kept_report("integrity-not-met")
    policy = policy_of(report.view.waiver.text)
    assert policy.waive == tuple(finding.id for finding in report.result.findings)
    waived = Report(events_of("integrity-not-met"), policy)
    assert waived.result.verdict == report.view.waiver.verdict == "met"
    assert "broken" not in waived.view.by_status
    assert needless_waivers(waived.review, waived.result) == []


def test_a_waived_finding_is_known_and_accepted_and_nothing_on_the_first_screen_reads_as_a_failure():
    report = Report(events_of("conflict-not-met"), waiving("updates-overwrite-unseen"))
    assert report.view.headline == "Met: it passed, with 1 finding known and accepted"
    first_screen = report.html.partition("<body>")[2].partition('id="setup"')[0]
    assert first_screen.count("data-finding=") == 1
    assert first_screen.index("Known and accepted") < first_screen.index("data-finding=")
    assert re.findall('class="badge (?:not-met|high|medium)"', first_screen) == []
    assert [(line.name, line.verdict) for line in report.view.policies if line.agreed] == [("ours", "met")]
    assert {(line.mark, line.remark) for line in report.view.by_status["waived"]} == {("–", "known and accepted")}
    assert report.lacking("failing the run") == ["html", "markdown", "terminal"]


def test_every_form_has_the_same_counts_and_they_add_up():
    report = Report(events_of("integrity-not-met"), waiving("metadata-is-changed"))
    rounds = sum(int(case.count) for case in report.view.cases.values())
    assert report.view.counts == [
        "21 cases: 5 not met and 16 met.",
        f"{rounds} rounds in those cases.",
        "6 findings: 5 failing the run and 1 known and accepted.",
        "17 guarantees in the policy: 6 broken, 8 kept and 3 not tested.",
    ]
    for words in (*report.view.counts, "5 findings failing the run", "There are 4 others."):
        assert report.lacking(words) == []


@pytest.mark.parametrize("name", ["integrity-unverified", "actions-not-met"])
def test_no_table_or_list_of_names_is_wider_than_a_narrow_terminal(name):
    report = kept_report(name)
    tables_and_lists = report.terminal().partition("control: ")[0]
    assert max(map(len, tables_and_lists.splitlines())) <= 80
    names = [line.guarantee.id for line in report.view.sheet if line.in_policy]
    names += [case.id for case in report.result.cases if case.verdict == "unverified"]
    assert set(names) <= set(tables_and_lists.replace(",", " ").split())


@pytest.mark.parametrize(
    ("run", "waived", "is_needless"),
    [
        (PASSING, "updates-overwrite-unseen", True),
        (PASSING, "writes-are-lost-in-a-race", True),
        (PASSING, "texts-are-changed-when-long", False),
        (PASSING, "metadata-is-changed", False),
        (PASSING, "removals-cross-scopes", False),
        ("conflict-not-met", "updates-overwrite-unseen-in-a-race", False),
        ("integrity-met", "texts-are-changed-with-special-text", True),
        ("integrity-met", "reads-cross-scopes-with-similar-names", True),
        ("integrity-met", "ids-cross-scopes", False),
        ("integrity-met", "faults-tear-writes", False),
        ("integrity-not-met", "repeats-are-stored-twice", True),
    ],
)
def test_a_findings_waiver_is_needless_only_where_the_run_tried_what_would_show_it(run, waived, is_needless):
    steps = Report(events_of(run), waiving(waived)).view.steps
    assert (f"The waiver of `{waived}` is no longer needed." in [step.lead for step in steps]) == is_needless


def test_a_stopped_run_calls_no_findings_waiver_needless():
    report = Report(interrupted(events_of(PASSING), 2000), waiving("updates-overwrite-unseen"))
    assert needless_waivers(report.review, report.result) == []


def test_what_shows_an_effect_is_named_as_the_judge_names_it():
    for effect, (guarantee, *trials) in SHOWN_BY.items():
        assert effect in EFFECTS
        assert set(trials) <= {trial.id for trial in GUARANTEES[guarantee].trials}
