"""Keeping text from users and candidates as text."""

import re
from collections.abc import Iterator

from markupsafe import Markup, escape

from memaccept.contract import Description, Query, Record, Write
from memaccept.evidence.encoding import to_json
from memaccept.evidence.events import Call
from memaccept.judge.prose import clip, listed, quote
from memaccept.judge.verdicts import Coverage
from memaccept.judge.wording import with_its_status

MARKS: dict[Coverage, str] = {"met": "✓", "not-met": "✗", "error": "!", "unverified": "?", "not-tested": "–"}
"""So that no verdict rests on colour alone."""

# Controls that move a terminal's cursor, and marks that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~#$@!]|:(?=//|[a-z+]\w*:)|(?<=www)\.|^[-+=]|(?<=^\d)[.)](?= )", re.IGNORECASE)
_QUOTATION_OR_NAME = re.compile("“[^”]*”|`([^`\n]{1,200})`")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    """For a place where a line break would let text pass for a line of the kit's own."""
    return printable(" ".join(text.split()))


def markdown(text: str) -> str:
    return _escaped(one_line(text))


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def _pieces(sentence: str) -> Iterator[tuple[str, str]]:
    """A sentence of the kit's, as plain text and the name in backticks that follows it. A quotation stays as it is."""
    start = 0
    for match in _QUOTATION_OR_NAME.finditer(sentence):
        if match[1]:
            yield sentence[start : match.start()], match[1]
            start = match.end()
    yield sentence[start:], ""


def html_prose(sentence: str) -> Markup:
    parts = []
    for plain, name in _pieces(printable(sentence)):
        parts.append(escape(plain))
        if name:
            parts.append(Markup("<code>{}</code>").format(name))
    return Markup().join(parts)


def markdown_prose(sentence: str) -> Markup:
    """A name is set as code only where nothing in it could end a table's cell, or join it to the name before."""
    parts: list[str] = []
    for plain, name in _pieces(one_line(sentence)):
        as_code = name and "|" not in name and (plain or not parts)
        parts.append(_escaped(plain) + f"`{name}`" if as_code else _escaped(plain + name))
    return Markup("".join(parts))


def code_block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{printable(text)}\n{fence}"


def duration(nanoseconds: float | None) -> str:
    if nanoseconds is None:
        return "–"
    for unit, size in (("s", 1e9), ("ms", 1e6)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:,.1f} {unit}"
    return f"{nanoseconds / 1e3:,.0f} µs"


def moment(timestamp: str) -> str:
    return clip(timestamp, 40).replace("T", " ").replace("Z", " UTC")


def sent(call: Call) -> str:
    """What a call asked for, in a few words."""
    request = call.request
    parts = [request.op]
    for name, value in zip(request.operation.arguments, request.arguments, strict=True):
        if name in request.more:
            parts.append(f"with {name} {clip(to_json(value), 200)}")
        elif isinstance(value, Write):
            parts.insert(1, quote(value.text))
        elif isinstance(value, Query):
            parts.append(quote(value.question))
        elif isinstance(value, Record):
            revision = f", revision {clip(value.revision, 80)}" if value.revision else ""
            parts.append(f"{'from' if request.write else 'of'} record {clip(value.id, 80)}{revision}")
    return " ".join(parts)


def configuration_of(description: Description) -> str:
    return ", ".join(f"{key} = {value}" for key, value in description.configuration.items())


def came_back(call: Call) -> str:
    """What came of a call, in a few words."""
    detail = f" ({clip(call.detail, 300)})" if call.detail else ""
    if not call.ok:
        return call.status + detail
    if call.outcome:
        return call.outcome + detail
    if not call.request.operation.reads:
        return "done"
    records = [with_its_status(quote(record.text), record, call) for record in call.records[:5]]
    more = [f"{len(call.records) - 5} more"] if len(call.records) > 5 else []
    incomplete = ", incomplete" if call.request.operation.can_be_complete and not call.complete else ""
    return listed(records + more) + incomplete + detail
