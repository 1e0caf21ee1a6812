"""Whether a run has a gateway, and who answers behind it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from memaccept import fixtures
from memaccept.candidates.loading.options import from_environment
from memaccept.contract import Adapter, InputError
from memaccept.contract.model import Script
from memaccept.evidence.events import Settings
from memaccept.evidence.redaction import Redactor
from memaccept.harness.detour import LOOPBACK
from memaccept.harness.outbound import environment_proxy, usable_proxy
from memaccept.harness.run import SetupFailed
from memaccept.inputs.plan import Plan
from memaccept.workloads.parts.fixture import BaseFixture

if TYPE_CHECKING:
    from memaccept.gateway.server import Gateway


@dataclass(frozen=True)
class GatewayPlan:
    upstream: str | None
    embeddings: str | None
    script: Script | None
    """None where there is an upstream."""
    port: int | None
    timeout: float
    embeds_only: bool = False
    """The upstream is the adapter's embedder, and the adapter is given the gateway's address in its place."""

    def can_fail_an_embedder(self, *, parallel: bool) -> bool:
        """A stand-in answers no call for embeddings. Under -n, a model's calls can't be told apart."""
        return self.embeds_only or (bool(self.upstream or self.embeddings) and not parallel)

    def start(self, redactor: Redactor) -> "Gateway":
        from memaccept.gateway.server import Gateway, Models
        from memaccept.gateway.upstream import Upstream

        urls = (self.upstream, self.embeddings)
        upstream, embeddings = (Upstream(url, usable_proxy(url), self.timeout) if url else None for url in urls)
        try:
            return Gateway(Models(upstream, embeddings, self.script, self.embeds_only), redactor, self.port or 0)
        except OSError as error:
            raise SetupFailed(
                f"The gateway can't listen on port {self.port}: {os.strerror(error.errno or 0)}."
            ) from None


def gateway_plan(
    plan: Plan, adapter: type[Adapter], options: Mapping[str, Any], *, parallel: bool
) -> GatewayPlan | None:
    script = None if plan.upstream else adapter.stand_in(adapter.Options and adapter.Options(**options))
    if not (plan.upstream or script):
        if plan.gateway_port:
            raise InputError("--mem-gateway-port needs --mem-upstream: this adapter has no stand-in for a model.")
        return None
    if plan.gateway_port and parallel:
        raise InputError("--mem-gateway-port names one port, which workers can't share; run without -n.")
    from memaccept.gateway.upstream import check_base  # Only here, so that other runs don't load an HTTP client.

    upstream = plan.upstream and from_environment(plan.upstream, "The upstream")
    embeddings = options.get(adapter.embedding_option or "")
    for url, what in ((upstream, "--mem-upstream"), (embeddings, f"Adapter option `{adapter.embedding_option}`")):
        if url:
            check_base(url, what, plan.gateway_port)
            usable_proxy(url)
    return GatewayPlan(upstream, embeddings, script, plan.gateway_port, plan.timeout)


def gateway_for_an_embedder(plan: Plan, adapter: type[Adapter], options: Mapping[str, Any]) -> GatewayPlan | None:
    """For a run with no chat model. None where the gateway doesn't fit in between, so that the run works as ever."""
    url = options.get(adapter.embedding_option or "")
    if not url or environment_proxy(f"http://{LOOPBACK}"):
        return None
    from memaccept.gateway.upstream import check_base

    try:
        check_base(url, "The embedder", None)
        usable_proxy(url)
    except InputError:
        return None
    return GatewayPlan(url, None, None, None, plan.timeout, embeds_only=True)


def expect_runnable(asked_for: Iterable[BaseFixture], settings: Settings) -> None:
    """A suite leaves out what the run can't do. Whoever names such a fixture, or the model suite, is told why."""
    by_suite = "model" in settings.suites and set(settings.suites) != set(fixtures.SUITES)
    for fixture in asked_for:
        is_named = fixture.name in settings.required or (by_suite and fixture.needs_a_model)
        if is_named and (reason := fixture.why_it_cannot_run(settings)):
            raise InputError(f"The fixture {fixture.name} can't run, because {reason}.")
