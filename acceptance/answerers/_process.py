"""Calling a function of the buyer's in a process of its own, within a limit on time."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from copy import copy
from inspect import isawaitable, isclass, signature
from multiprocessing.connection import Connection
from typing import Any

from memaccept.contract import InputError
from memaccept.evidence.events import Request
from memaccept.harness.driver import failure
from memaccept.harness.launcher import Child
from memaccept.inputs.objects import import_object, names_a_file

_IMPORT_SECONDS = 60.0

Check = Callable[..., str | None]
"""Given what the function returned and then its arguments, it gives the result or raises `AdapterError`."""


class FunctionProcess:
    """The process starts with the first call, and lasts until it is closed, hangs or dies."""

    def __init__(self, reference: str, parameters: Sequence[str], check: Check) -> None:
        function, expected = import_object(reference), f"{reference}: expected a function of ({', '.join(parameters)})"
        if not callable(function) or isclass(function):
            raise InputError(f"{expected}, named as FILE.py:NAME.")
        try:
            with suppress(ValueError):  # Compiled code may not say what it takes.
                signature(function).bind(*parameters)
        except TypeError as error:
            raise InputError(f"{expected}: {error}.") from None
        self._reference = os.path.abspath(reference) if names_a_file(reference) else reference
        self._check = check
        self._child: Child | None = None

    def call(self, *arguments: Any, timeout: float) -> tuple[str | None, str]:
        """The result, or else what went wrong."""
        is_new = self._child is None
        self._child = child = self._child or Child(_serve, self._reference, self._check)
        reply: tuple[str | None, str] | None = None
        try:
            if is_new:
                _receive(child, max(_IMPORT_SECONDS, timeout), "importing its file took too long")
            child.connection.send(arguments)
            reply = _receive(child, timeout, f"it gave no answer within {timeout:g} s (see --mem-timeout)")
            return reply
        except TimeoutError as late:
            return None, str(late)
        except (EOFError, OSError):
            child.process.join(1)
            return None, f"its process died (exit code {child.process.exitcode})"
        finally:
            if reply is None:  # Or a late reply would be taken for that of the next call.
                self.close()

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.end()


def _receive(child: Child, seconds: float, if_late: str) -> tuple[str | None, str]:
    if not child.connection.poll(seconds):
        raise TimeoutError(if_late)
    reply: tuple[str | None, str] = child.connection.recv()
    return reply


def _serve(connection: Connection, reference: str, check: Check) -> None:
    with suppress(InputError):  # A call tries again, and reports it.
        import_object(reference)
    connection.send((None, ""))
    # One event loop serves every call, since a client that the function keeps is bound to its first.
    with asyncio.Runner() as loop:
        while True:
            arguments = connection.recv()
            try:
                # The function may sort or trim its own list, and the check has to see what it was given.
                returned = import_object(reference)(*map(copy, arguments))
                if isawaitable(returned):
                    returned = loop.run(_awaited(returned))
                connection.send((check(returned, *arguments), ""))
            except BaseException as error:  # Also a function that calls sys.exit().
                connection.send((None, failure(Request("answer"), error)["detail"] or type(error).__name__))


async def _awaited(awaitable: Awaitable[Any]) -> Any:
    return await awaitable
