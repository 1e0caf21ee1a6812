"""The faults that a program can name: a call that is cut, a failure behind the product, and a restart."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Literal

from memaccept.evidence.events import Call, Settings
from memaccept.evidence.origins import inherited_values, masked
from memaccept.evidence.redaction import Redactor
from memaccept.harness import disturbing, standing_proxy
from memaccept.harness.detour import Detour, NoDetour, detour
from memaccept.harness.pool import Order
from memaccept.harness.proxy import DROPPED_REPLY, DROPPED_REQUEST, Outage, Proxy, proxy_for
from memaccept.harness.rounds import Round
from memaccept.harness.run import SetupFailed
from memaccept.workloads.parts.stage import Stage, Tools
from memaccept.workloads.parts.step import Part, Step

COMMAND_SECONDS = 300
_PROBE_SECONDS = 0.05


def way_to_cut(tools: Tools) -> Detour | None:
    """Nothing, where no proxy fits between a session and the candidate."""
    try:
        return detour(tools.network_option, tools.adapter_options)
    except NoDetour:
        return None


def cut(round_: Round, way: Detour, order: Order, part: Literal["reply", "request"]) -> tuple[Call, Outage]:
    """Drop the write's first request, or the reply to it."""
    fault = DROPPED_REPLY if part == "reply" else DROPPED_REQUEST
    with _through_a_proxy(round_, way, order) as (proxy, diverted):
        proxy.arm(fault, 1)
        [call] = round_.perform([diverted], provoked=True)
        round_.note("fault", bit=proxy.hit, kind=fault)
        return call, Outage(proxy.exchanges, proxy.hit)


@contextmanager
def _through_a_proxy(round_: Round, way: Detour, order: Order) -> Iterator[tuple[Proxy, Order]]:
    """The session makes this one call with a new client, which goes through a proxy."""
    with proxy_for(way) as proxy:
        session = round_.session(order.placement.name, options=way.options(proxy.port))
        round_.pool.prepare(session.placement, order.job.request.scope)
        yield proxy, replace(order, placement=session.placement)
        session.close()


def why_it_cannot_fail(part: Part, settings: Settings) -> str:
    """Why a run can't make an embedder or a database fail, or else nothing. It completes "because ..."."""
    if part == "embedder" and not settings.embedder:
        return "no embedder's calls can be failed: that takes an adapter's `embedding_option`, or --mem-upstream"
    if part == "database" and not settings.database:
        return (
            "the kit can't reach a database of the product's: that takes a database server and a library's "
            "`network_option`, or --mem-database-proxy without -n"
        )
    return ""


def fail(stage: Stage, round_: Round, order: Order, step: Step, deadline: float) -> tuple[Call, Outage]:
    """Make the step's write while what it names as `failing` fails."""
    assert step.fail
    if step.fault is None:
        return _fail_database(stage.tools, round_, order, step.fail, deadline)
    if step.failing == "model":
        return disturbing.fail_model(round_, order, step.fail, deadline, step.fault)
    stage.harness.watch_the_embedder()
    return disturbing.fail_embedder(round_, order, step.fail, deadline, step.fault)


def _fail_database(tools: Tools, round_: Round, order: Order, number: int, deadline: float) -> tuple[Call, Outage]:
    """A library gets a proxy for this one write, and a server has had one since it started."""
    if not tools.database_proxy:
        way = way_to_cut(tools)
        assert way, "the run can't reach the database"
        with _through_a_proxy(round_, way, order) as (proxy, diverted):
            return disturbing.fail_database(round_, diverted, number, deadline, proxy.fail_from)
    fail_from = partial(standing_proxy.fail_from, tools.database_proxy)
    try:
        made = disturbing.fail_database(round_, order, number, deadline, fail_from)
    except OSError as error:
        raise SetupFailed(
            f"--mem-database-proxy: expected the control port of `memaccept proxy` at {tools.database_proxy} ({error})."
        ) from None
    if round_.can("records"):
        await_return(round_, after="its database was cut off")
    return made


def await_return(round_: Round, after: str = "the restart") -> None:
    give_up, pause = time.monotonic() + round_.pool.startup, _PROBE_SECONDS
    while (probe := round_.perform([round_.observer.later.records(step="probe")], provoked=True)[0]).status != "ok":
        if probe.status == "error" or time.monotonic() > give_up:
            raise SetupFailed(f"The candidate didn't come back after {after}: {probe.detail}")
        round_.observer.close()
        time.sleep(pause := pause * 1.5)


def can_restart(stage: Stage, round_: Round) -> bool:
    return bool(stage.tools.restart) or round_.can("restart")


def restart(stage: Stage) -> None:
    """By the plan's command, or else by the adapter."""
    if stage.tools.restart:
        _run_command(stage.tools.restart)
    else:
        stage.harness.keeper("restart")


def _run_command(command: str) -> None:
    # A file and not a pipe, which the new server would inherit and keep open.
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        try:
            code = subprocess.call(
                command,
                shell=True,
                timeout=COMMAND_SECONDS,
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        except subprocess.TimeoutExpired:
            raise SetupFailed(
                f"The plan's `restart` command didn't end within {COMMAND_SECONDS} s; "
                "it has to start the server in the background."
            ) from None
        if code:
            output.seek(0)
            printed = Redactor(inherited_values()).text(masked(output.read(100_000)))
            raise SetupFailed(f"The plan's `restart` command failed with exit code {code}: {printed}")
