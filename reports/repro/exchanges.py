"""A call's requests and replies, written so that they can be sent again by hand."""

import json
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from memaccept.evidence.bounds import was_cut
from memaccept.evidence.events import LIBRARY, Call, Exchange
from memaccept.reports.text import printable

STANDARD_INPUT = "MCP"


class Listed(NamedTuple):
    """A caption, and the text under it."""

    caption: str
    text: str
    is_reply: bool = False


def beneath(call: Call) -> Iterator[Call]:
    """The calls that reached the candidate: the call itself, or those that a workflow or an agent made for it."""
    if call.wire or not call.inner:
        yield call
    for inner in call.inner:
        yield from beneath(inner)


def listings(call: Call) -> Iterator[Listed]:
    for each in beneath(call):
        own_reply = each.raw or each.detail
        if not each.wire:
            yield Listed("The adapter was called with:", _adapter_call(each))
            if each.status == "killed":
                yield Listed("The kit killed the session:", "The requests that it had made weren't recorded.", True)
            elif own_reply:
                yield Listed("The candidate returned:", own_reply, is_reply=True)
        for exchange in each.wire:
            shown = _called if exchange.method == LIBRARY else _exchanged
            yield from shown(exchange, own_reply if len(each.wire) == 1 else "")
        if any(was_cut(exchange.body) for exchange in each.wire) and each.text:
            yield Listed("The whole text of that request, as JSON:", _printable_json(json.dumps(each.text)))


def _called(exchange: Exchange, own_reply: str) -> Iterator[Listed]:
    yield Listed("In Python:", exchange.body)
    yield Listed("It gave:", exchange.reply or own_reply, is_reply=True)


def _exchanged(exchange: Exchange, own_reply: str) -> Iterator[Listed]:
    if exchange.method == STANDARD_INPUT:
        yield Listed("To the server's standard input:", _printable_json(exchange.body))
    elif exchange.method:
        yield Listed("Request:", curl(exchange))
    if exchange.reply:
        yield Listed(f"Reply, with status {exchange.status}:" if exchange.status else "Reply:", exchange.reply, True)
    elif exchange.status is None and exchange.method != STANDARD_INPUT:
        yield Listed("No reply came:", own_reply or "The connection ended.", is_reply=True)
    else:
        yield Listed("Reply:", own_reply or f"HTTP {exchange.status}, with no body", is_reply=True)


def curl(exchange: Exchange) -> str:
    """--globoff, or curl would read brackets in the URL as a range."""
    lines = [f"curl -i --globoff -X {shlex.quote(exchange.method)} --url {shlex.quote(exchange.url)}"]
    headers = [f"{name}: {value}" for name, value in exchange.headers.items() if (name, value) != ("accept", "*/*")]
    lines += [f"-H {shlex.quote(header)}" for header in headers]
    if exchange.body:
        lines.append(f"--data-raw {shlex.quote(_printable_json(exchange.body))}")
    return " \\\n  ".join(lines)


def _printable_json(body: str) -> str:
    """The same JSON, with an escape for each character that a page can't show."""
    return "".join(each if printable(each) == each else f"\\u{ord(each):04x}" for each in body)


def _adapter_call(call: Call) -> str:
    request = call.request.carried
    given = zip(request.operation.arguments, request.arguments, strict=True)
    return f"{request.op}(\n" + "".join(f"    {name}={value!r},\n" for name, value in given) + ")"
