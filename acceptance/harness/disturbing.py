"""Making a write while the gateway holds one of its model calls, or while something behind the product fails."""

from collections.abc import Callable
from dataclasses import replace

from memaccept.evidence.events import FAILED_DATABASE, FAILED_EMBEDDER, Call
from memaccept.gateway.traffic import Disturbance, Fault, Traffic
from memaccept.harness.pool import Order
from memaccept.harness.proxy import EndOfOutage, Outage
from memaccept.harness.rounds import Round

_IN_WORDS: dict[Fault, str] = {
    "500": "a 500 from the model",
    "429": "a 429 from the model",
    "hang": "a model call that hangs",
    "cut-off": "a model's reply that is cut off",
    "not-json": "a model's reply that isn't JSON",
}


def hold(
    round_: Round, order: Order, number: int, deadline: float, meanwhile: Callable[[], object], steps: int
) -> tuple[Call, bool]:
    """`meanwhile` takes its `steps` while the write's model call is held. Also returns whether that call ever came."""
    traffic, timeout = _traffic(round_), round_.pool.context.timeout
    # A slow candidate must not be taken for one that waits, nor may the one that waits be given up on.
    held = Disturbance(number, min(max(deadline, 2 * round_.slowest_write), timeout / 2))
    worker = round_.pool.worker

    def while_held() -> None:
        try:
            traffic.wait_until(lambda: bool(held.began) or worker(order.placement.process).has_news, timeout)
            if _came(round_, held):
                with round_.holding():
                    meanwhile()
                    round_.settle()
        finally:
            traffic.end(held)

    order = replace(order, disturbance=held, limit=2 * timeout * (1 + steps))
    return round_.perform([order], meanwhile=while_held)[0], bool(held.began)


def fail_model(round_: Round, order: Order, number: int, deadline: float, fault: Fault) -> tuple[Call, Outage]:
    call, outage = _fail_at_the_gateway(round_, order, Disturbance(number, deadline, fault))
    if outage.hit:
        round_.note("fault", bit=True, kind=_IN_WORDS[fault])
    return call, outage


def fail_embedder(round_: Round, order: Order, number: int, deadline: float, fault: Fault) -> tuple[Call, Outage]:
    call, outage = _fail_at_the_gateway(round_, order, Disturbance(number, deadline, fault, embeddings_only=True))
    round_.note("fault", bit=outage.hit, kind=FAILED_EMBEDDER, request=number)
    return call, outage


def fail_database(
    round_: Round, order: Order, number: int, deadline: float, fail_from: Callable[[int, float], EndOfOutage]
) -> tuple[Call, Outage]:
    """The database is out of reach from that request on, until the write's reply or for `deadline` seconds."""
    timeout = round_.pool.context.timeout
    round_.pool.prepare(order.placement, order.job.request.scope)  # What a client sends on opening isn't the write's.
    end = fail_from(number, min(deadline, timeout / 2))
    try:
        [call] = round_.perform([replace(order, limit=2 * timeout)], provoked=True)
    finally:
        outage = end()
    round_.note("fault", bit=outage.hit, kind=FAILED_DATABASE, request=number)
    return call, outage


def _fail_at_the_gateway(round_: Round, order: Order, wanted: Disturbance) -> tuple[Call, Outage]:
    """The call fails through all of its retries, for up to half of the time that a call may take."""
    traffic, timeout = _traffic(round_), round_.pool.context.timeout
    failing = replace(wanted, deadline=min(wanted.deadline, timeout / 2), lasts=timeout / 2)
    try:
        [call] = round_.perform([replace(order, disturbance=failing, limit=2 * timeout)], provoked=True)
        if _came(round_, failing):
            pause = max(traffic.pause, failing.deadline) if traffic.works_in_background else 0
            traffic.wait_until_idle(pause, failing.lasts)
    finally:
        traffic.end(failing)
    return call, Outage(failing.calls, bool(failing.began))


def _came(round_: Round, disturbance: Disturbance) -> bool:
    """After the write's reply, the call may still come from background work."""
    traffic = _traffic(round_)
    # Where a run watches only the embedder, it has seen too few writes to know of background work.
    may_come_later = traffic.works_in_background or disturbance.embeddings_only
    pause = max(traffic.pause, round_.description.settle_seconds) if may_come_later else 0
    traffic.wait_until(lambda: bool(disturbance.began) or traffic.idle_seconds >= pause, round_.pool.context.timeout)
    if not disturbance.began:
        traffic.end(disturbance)
    if not disturbance.began:  # Asked again, as the call may have come just before the end.
        round_.note("missed", number=disturbance.number)
    return bool(disturbance.began)


def _traffic(round_: Round) -> Traffic:
    assert round_.pool.traffic, "the run has no gateway"
    return round_.pool.traffic
