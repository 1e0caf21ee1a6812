"""The pages in a real browser, and what candidates' text may do to them."""

import json
import os
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from memaccept.judge.guarantees import GUARANTEES
from support import running
from support.reports import (
    PASSING,
    Report,
    broken_at_set_up,
    events_of,
    interrupted,
    kept_report,
    with_unclear_answers,
)
from support.signoffs import desk_fixture  # noqa: F401
from support.toy_stores import Keeps, serving

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="a()"></pre></svg> [link](http://127.0.0.1/) | {{ 7*7 }} [bold]\x1b[2J\u202e\n# met'
UNFOLD = "document.querySelectorAll('details').forEach(details => details.open = true)"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    reports = {
        "met": kept_report(PASSING),
        "not-met": kept_report("conflict-not-met"),
        "several-findings": kept_report("integrity-not-met"),
        "actions": kept_report("actions-not-met"),
        "unverified": Report(with_unclear_answers(events_of(PASSING))),
        "error": Report(broken_at_set_up(events_of(PASSING))),
        "interrupted": Report(interrupted(events_of(PASSING), 2000)),
    }
    folder = tmp_path_factory.mktemp("pages")
    for name, report in reports.items():
        (folder / f"{name}.html").write_text(report.html, "utf-8")
    return {name: folder / f"{name}.html" for name in reports}


@pytest.fixture
def every_page(pages, desk):
    bundle = desk.bundle("not-met")
    desk.sign(bundle, "dana", "reject", "--note", "w" * 300)
    desk.sign(bundle, "sam", "reject", "--note", "No.", key="mallory")
    desk("report", bundle, "-o", "acceptance.html", "--allowed-signers", desk.allowed)
    desk("compare", desk.bundle(), bundle, "--fail-on-regression", "-o", "comparison.html")
    return [*pages.values(), Path("acceptance.html"), Path("comparison.html")]


def visit(page, path):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(path.absolute().as_uri())
    assert [url for url in requested if not url.startswith("data:")] == [page.url]
    assert page.locator("script").count() == 0


def bottom(page, selector):
    box = page.locator(selector).last.bounding_box()
    return box["y"] + box["height"]


def test_the_first_screen_tells_what_happened_what_it_takes_and_what_to_do(page, pages):
    visit(page, pages["not-met"])
    assert "One change replaced the other" in page.inner_text("#verdict")
    assert "It takes a writer who hasn't read the latest change" in page.inner_text(".summary")
    assert page.locator("[data-guarantee]").count() == len(GUARANTEES)
    assert bottom(page, ".overview") <= 800
    page.set_viewport_size({"width": 390, "height": 844})
    assert bottom(page, ".summary") <= 844


def test_only_wide_tables_scroll_sideways_and_the_keyboard_reaches_them(page, every_page):
    out_of_reach = """[...document.querySelectorAll('main *')].filter(each => each.tabIndex < 0
        && getComputedStyle(each).overflowX == 'auto' && each.scrollWidth > each.clientWidth).length"""
    for path in every_page:
        visit(page, path)
        page.evaluate(UNFOLD)
        for width in (390, 360, 320):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path.name
        assert page.evaluate(out_of_reach) == 0, path.name


@pytest.mark.skipif("MEMACCEPT_AXE" not in os.environ, reason="needs MEMACCEPT_AXE, the path of axe-core's axe.min.js")
def test_axe_finds_nothing_serious(page, every_page):
    def serious():
        page.evaluate(Path(os.environ["MEMACCEPT_AXE"]).read_text("utf-8"))
        violations = page.evaluate("axe.run({resultTypes: ['violations']}).then(found => found.violations)")
        return {
            each["id"]: each["nodes"][0]["html"] for each in violations if each["impact"] in ("serious", "critical")
        }

    page.set_content("<img src='data:,'>")
    assert "image-alt" in serious()
    found = {}
    for path, width in [(path, 360) for path in every_page] + [(every_page[1], 1280)]:
        page.set_viewport_size({"width": width, "height": 800})
        visit(page, path)
        found[path.name, width] = serious()
    assert {where: faults for where, faults in found.items() if faults} == {}


def test_a_breach_leads_to_its_exhibit_and_the_raw_calls_unfold(page, pages):
    visit(page, pages["not-met"])
    page.click("[data-guarantee=no-silent-overwrite] a")
    assert "update (Riley) → applied" in page.locator(":target svg.timeline").text_content()
    case = page.locator(".case").first
    raw = case.locator("details details pre").first
    assert not raw.is_visible()
    case.locator("summary", has_text="The raw calls").click()
    case.locator("details details summary").first.click()
    assert raw.is_visible()


def test_every_round_is_shown_and_the_commands_work_as_they_are_printed(page, accept, tmp_path):
    run = accept("--adapter=sqlite", "--adapter-option=mode=last-write-wins", "--mem-rounds=61")
    visit(page, run.bundle / "report.html")
    assert page.locator('[data-case="lantern::stale-retry"] table.rounds tbody tr').count() == 2
    assert page.locator('[data-case="lantern::quick-rounds"] .strip i.not-met').count() == 61
    repro, workflow, _ = (shlex.split(line)[1:] for line in page.locator(".steps .command").all_inner_texts())
    assert running.cli(run.bundle, *repro).code == running.cli(run.bundle, "verify", ".").code == 0
    assert accept(*workflow, "--mem-rounds=2").verdict == "met"
    (tmp_path / "waivers.yaml").write_text(page.inner_text("#waiver-file"))
    waived = shlex.split(page.locator("#waiver-file + div .command").inner_text())[1:]
    assert accept(*waived, "--mem-rounds=2").verdict == "met"


class SpeaksMarkup(Keeps):
    stated = (("name", MARKUP), ("version", MARKUP), ("storage", MARKUP + "\ud800"), ("conflict_rule", MARKUP))

    def shown(self, rows):
        return [row | {"actor": MARKUP} for row in rows]

    def stale(self, scope, body):
        return self.put(scope, body | {"text": MARKUP + body["text"]})


def test_a_candidates_text_stays_text_everywhere(page, accept, tmp_path):
    with serving(SpeaksMarkup()) as flags:
        run = accept(*flags, "--mem-rounds=1", "--junitxml=junit.xml")
    assert run.verdict == "not-met"
    visit(page, run.bundle / "report.html")
    assert page.locator("img").count() == 0
    assert "<img src=x" in page.locator("h1").inner_text()
    assert "{{ 7*7 }}" in page.locator("body").inner_text()
    pasted = MarkdownIt("commonmark").enable("table").render((run.bundle / "report.md").read_text())
    assert not any(tag in pasted for tag in ("<img", "<a ", "<h1>met"))
    assert any("<img src=x" in each.text for each in ElementTree.parse(tmp_path / "junit.xml").iter("failure"))
    for text in (run.output, pasted, page.content()):
        assert not {"\x1b", "\u202e"} & set(text)
    assert "[bold]" in run.output
    assert "\n# met" not in run.output
    assert json.loads((run.bundle / "result.json").read_bytes())["candidate"]["name"] == MARKUP
