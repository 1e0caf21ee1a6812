"""A run's report as HTML and Markdown. The same evidence and policy always give the same bytes."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from memaccept.contract.operations import ON_RECORDS
from memaccept.evidence.encoding import to_json
from memaccept.judge.prose import clip, counted
from memaccept.judge.verdicts import Result, Table
from memaccept.reports import text
from memaccept.reports.review import Review
from memaccept.reports.view import wording
from memaccept.reports.view.run import RunView

TEMPLATES = Path(__file__).with_name("templates")
_MAX_SHOWN_CHARACTERS = 1500


def _as_text(value: Any) -> Any:
    return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _as_markdown(value: Any) -> Any:
    return value if isinstance(value, Markup) else text.markdown(str(value))


@cache
def environment(*, html: bool) -> Environment:
    """Whatever a template prints is escaped for its format, unless it is marked `safe`."""
    found = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=html,
        finalize=_as_text if html else _as_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,  # A template is rendered once, which doesn't repay folding its constants.
    )
    found.filters |= {
        "clip": clip,
        "counted": counted,
        "duration": text.duration,
        "moment": text.moment,
        "sent": text.sent,
        "came_back": text.came_back,
        "prose": text.html_prose if html else text.markdown_prose,
        "code_block": lambda value: Markup(text.code_block(value)),
        "as_json": lambda value: clip(to_json(value), _MAX_SHOWN_CHARACTERS),
        "thousands": "{:,}".format,
    }
    found.globals |= {
        "marks": text.MARKS,
        "operations": {row.name: row.title for row in ON_RECORDS},
        "terms": wording.TERMS,
        "what_is_timed": wording.WHAT_IS_TIMED,
    }
    return found


def html(review: Review, result: Result) -> str:
    return environment(html=True).get_template("report.html.j2").render(run=RunView(review, result))


def markdown_table(table: Table) -> str:
    source = '{% import "growth.md.j2" as growth %}{{ growth.table(table) | safe }}'
    return environment(html=False).from_string(source).render(table=table).rstrip()


def markdown(review: Review, result: Result) -> str:
    return environment(html=False).get_template("report.md.j2").render(run=RunView(review, result))
