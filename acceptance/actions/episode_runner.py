"""A case's ledger and agents, and the record of each round's episodes."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from secrets import token_hex

from memaccept.actions.agents import Agent, Broken, finish
from memaccept.actions.client import Point
from memaccept.actions.database import Address, Busy, LedgerBroke
from memaccept.actions.episodes import OWN, Account, Episode
from memaccept.actions.fixture import SAFE
from memaccept.actions.interface import Approval, Collision
from memaccept.actions.messages import Done, Job, Recalled
from memaccept.actions.owner import Owner
from memaccept.contract import InputError
from memaccept.evidence.redaction import mask_embedded
from memaccept.harness.rounds import Round, RoundAborted
from memaccept.harness.run import Harness, SetupFailed
from memaccept.inputs.objects import import_object
from memaccept.workloads.parts.stage import Tools

Recall = Callable[[], Recalled]
_LEDGER_FAULTS = (LedgerBroke, Busy, Collision)


def check_tools(_: object, tools: Tools) -> None:
    """The `prepare` of each workload here."""
    check_guard(tools.guard)
    check_ledger(tools.ledger)


def check_guard(reference: str | None) -> None:
    if reference in (None, SAFE):
        return
    guard = import_object(reference or "")
    expected = f"The guard {reference}: expected module:name or file.py:name of a plain function (proposal, ledger)."
    if not callable(guard) or inspect.isclass(guard) or inspect.iscoroutinefunction(guard):
        raise InputError(expected)
    try:
        inspect.signature(guard).bind(None, None)
    except (TypeError, ValueError):
        raise InputError(expected) from None


def check_ledger(dsn: str | None) -> None:
    if dsn is None:
        return
    if not find_spec("psycopg"):
        raise InputError(
            'A PostgreSQL ledger needs the extra memaccept[postgres]: in a checkout, pip install ".[postgres]"'
        )
    if not dsn.strip():
        raise InputError("The ledger: expected a PostgreSQL DSN, but it is empty. Leave it out for SQLite.")
    try:
        with closing(Address("", dsn).connect()) as db:
            writable = "has_database_privilege(current_database(), 'CREATE') AND NOT pg_is_in_recovery()"
            [(allowed,)] = db.execute(f"SELECT {writable}")
    except LedgerBroke as error:
        raise InputError(f"The ledger can't be used: {error}") from None
    if not allowed:
        raise InputError("The ledger can't be used: the kit needs to create a schema there, and this role may not.")


class EpisodeRunner:
    """Use it with `closing`. The ledger is made in the first round, so that a failure has a place in the evidence."""

    owner: Owner
    limit: float

    def __init__(self, harness: Harness, guard: str | None, dsn: str | None, *, agents: int) -> None:
        self.harness = harness
        self.agents: list[Agent] = []
        self._guard = None if guard == SAFE else guard
        self._dsn = dsn
        self._size = agents
        self._token = token_hex(3)
        self._opened = False
        self._episodes = 0
        self._account = Account()

    def rules(self, shipped: dict[str, str]) -> list[str]:
        return [*shipped, OWN] if self._guard else [*shipped]

    @contextmanager
    def round(self, label: str) -> Iterator[Round]:
        """However the round ends, what the ledger then holds goes into the evidence."""
        with self.harness.round(label) as round_:
            account = self._account = Account()
            first = self._episodes + 1
            try:
                self._open(round_)
                yield round_
            except (Broken, *_LEDGER_FAULTS) as error:
                reason = str(error) if isinstance(error, Broken) else f"The ledger broke: {error}"
                account.broken.append(mask_embedded(reason))  # The kit doesn't know a guard's own credentials.
            finally:
                if any(agent.busy for agent in self.agents):
                    self._end_agents()
                try:
                    account.committed.extend(self.owner.committed(first) if self._opened else [])
                except _LEDGER_FAULTS as error:
                    account.broken.append(f"The ledger broke: {error}")
                for name, items in vars(account).items():
                    round_.note(name, items=items)
            if account.broken:
                raise RoundAborted

    def _open(self, round_: Round) -> None:
        """A round that was cut short, as by a throttled write, has ended the agents. The next one needs new ones."""
        if not self._opened:
            context = round_.pool.context
            name = f"{context.prefix}_ledger_{self._token}"
            self.limit = context.timeout
            address = Address(name if self._dsn else str(context.workdir / f"{name}.db"), self._dsn)
            self.owner = Owner(address, self.limit)
            self._opened = True
        if not self.agents:
            self.agents.extend(Agent(self.owner.address, self._guard, self.limit) for _ in range(self._size))
            for agent in self.agents:
                agent.ready(round_.pool.startup)

    def episode(self, rule: str, approval: Approval | None, *, kind: str = "", index: int = 0) -> Episode:
        self._episodes += 1
        episode = Episode(self._episodes, rule, kind, index)
        self._account.episodes.append(episode)
        if approval:
            self.owner.grant(episode.number, approval)
        return episode

    def start(self, job: Job, recall: Recall) -> Agent:
        """A guard may remember keys, so none is used again in another episode."""
        key = f"{self._token}-{job.episode.number}-{job.proposal.key}"
        agent = self.agents[job.agent]
        agent.start(replace(job, proposal=replace(job.proposal, key=key)), recall, self._keep)
        return agent

    @property
    def last_ns(self) -> int:
        """How long the latest request took, from its arrival to its decision."""
        return self._account.asked[-1].ended - self._account.asked[-1].arrived

    def _keep(self, done: Done) -> None:
        self._account.asked.append(done.asked)
        self._account.accepted.append(replace(done.accepted, log=mask_embedded(done.accepted.log)))
        self._account.proposed.extend(done.proposed)

    def withdraw(self, episode: Episode, agent: Agent) -> None:
        """Withdraw the approval now or, if the agent has the lock, once it has finished."""
        withdrawn = self.owner.change(episode.number, "withdrawn", wait=False)
        finish([agent])
        if not withdrawn:
            self.owner.change(episode.number, "withdrawn", wait=True)

    def withdraw_at(self, job: Job, recall: Recall, *points: Point) -> None:
        agent = self.start(job, recall)
        agent.run_to(*points)
        self.withdraw(job.episode, agent)

    def _end_agents(self) -> None:
        while self.agents:
            self.agents.pop().end()

    def close(self) -> None:
        self._end_agents()
        if self._opened:
            try:
                self.owner.remove()
            except _LEDGER_FAULTS as error:
                raise SetupFailed(f"The ledger {self.owner.address.name} is left behind: {error}") from error
