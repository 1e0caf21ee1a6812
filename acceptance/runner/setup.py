"""Everything that a run needs, checked before any of it starts."""

import os
import platform
import shlex
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex

import yaml

from memaccept import __version__
from memaccept.candidates.loading.factory import AdapterFactory
from memaccept.candidates.loading.options import from_environment, resolve_options, shown
from memaccept.candidates.loading.registry import PROFILE_SUFFIXES, find_installed
from memaccept.candidates.recipes import handover
from memaccept.contract import InputError
from memaccept.evidence.encoding import to_json
from memaccept.evidence.events import FORMAT, FactsGiven, Planned, RunStarted, Settings, Signer
from memaccept.evidence.log import Log
from memaccept.evidence.origins import masked, masked_command, secrets_in, secrets_in_command
from memaccept.evidence.redaction import Redactor
from memaccept.fixtures import EXAMPLE
from memaccept.harness.release import cores
from memaccept.harness.run import Harness
from memaccept.inputs.document import read
from memaccept.inputs.objects import import_object, split_reference
from memaccept.inputs.plan import ADDRESSES, Plan
from memaccept.judge.policy import ERASED, policy_from
from memaccept.runner.database import database_in_reach
from memaccept.runner.model import expect_runnable, gateway_for_an_embedder, gateway_plan
from memaccept.runner.open_files import allow_open_files
from memaccept.runner.own_code import answerer_of, fingerprint, own_code, who_answers_and_grades, workflow_of
from memaccept.runner.sources import CODE_KEYS, Sources
from memaccept.workloads import sanity
from memaccept.workloads.parts.finding import load_fixture, workload
from memaccept.workloads.parts.fixture import BaseFixture
from memaccept.workloads.parts.stage import Tools

DEFAULT_GUARD = "safe"
_AS_IN_THE_PLAN = (
    *("workflow", "model_url", "ledger", "suites", "rounds", "writers", "timeout", "seed"),
    *("programs", "rate", "upstream", "criteria", "deviations", "residual_risks", "crowd"),
)


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Setup:
    """Making one raises `InputError` for a wrong flag or file. It doesn't touch the candidate."""

    def __init__(self, sources: Sources, *, parallel: bool = False) -> None:
        if os.name != "posix":
            raise InputError("Runs need Linux or macOS, for their process groups. On Windows, use WSL.")
        self.sources = sources
        self.plan = plan = sources.plan
        self.run_id = f"ma{token_hex(4)}"
        self.policy = policy_from(sources.policy)
        self.fixtures = _fixtures(sources)
        self.found = find_installed(plan.adapter or "")
        self.workflow = workflow_of(plan)
        self.operations = self.workflow.operations(self.found.operations) if self.workflow else self.found.operations
        options = resolve_options(self.found.adapter, plan.adapter_options)
        own_connection = self.workflow is None or self.workflow.sessions_connect
        self.tools = Tools(
            answerer=answerer_of(plan),
            adapter_options=options.values,
            network_option=self.found.adapter.network_option if own_connection else None,
            guard=plan.guard,
            ledger=plan.ledger and from_environment(plan.ledger, "The ledger"),
            restart=plan.restart,
            facts=sources.facts.facts if sources.facts else (),
            crowd=plan.crowd,
            data_folder=_data_folder(plan),
            database_proxy=plan.database_proxy,
        )
        in_addresses = [secret for key in ADDRESSES for secret in secrets_in(getattr(plan, key) or "")]
        self.redactor = Redactor(
            [
                *options.secrets,
                *self.tools.answerer.credentials,
                *in_addresses,
                *secrets_in_command(plan.restart or ""),
            ],
            published=to_json([sanity.FACT, *(document.data for document in sources.fixtures)]),
        )
        adapter = self.found.adapter
        self._single_client = adapter.is_single_client(adapter.Options and adapter.Options(**options.values))
        self._gateway = gateway_plan(plan, adapter, options.values, parallel=parallel)
        if not self._gateway and own_connection and any(each.may_fail_an_embedder for each in self.fixtures.values()):
            self._gateway = gateway_for_an_embedder(plan, adapter, options.values)
        self.settings = self._settings(parallel)
        expect_runnable(self.fixtures.values(), self.settings)
        self.cases = [case for fixture in self.fixtures.values() for case in fixture.cases(self.settings)]
        allow_open_files(max((case.sessions for case in self.cases), default=2))
        for fixture in self.fixtures.values():
            if prepare := getattr(workload(fixture.scenario), "prepare", None):
                prepare(fixture, self.tools)

    def _settings(self, parallel: bool) -> Settings:
        plan = self.masked_plan()
        file, is_example = self.sources.facts, plan.facts == EXAMPLE
        guarded = any(case.guarded for f in self.fixtures.values() for case in f.cases(Settings(adapter="")))
        return Settings(
            adapter=plan.adapter or "",
            options=plan.adapter_options,
            label=self.sources.label,
            required=tuple(
                name
                for name, document in zip(self.fixtures, self.sources.fixtures, strict=True)
                if document.source in self.sources.required
            ),
            guard=(plan.guard or DEFAULT_GUARD) if guarded else None,
            can_restart=bool(plan.restart) or "restart" in self.operations,
            own_code=own_code(self.plan, self.found),
            stand_in=bool(self._gateway and self._gateway.script),
            embedder=bool(self._gateway and self._gateway.can_fail_an_embedder(parallel=parallel)),
            database=database_in_reach(
                self.found.adapter, self.tools, single_client=self._single_client, parallel=parallel
            ),
            parallel=parallel,
            policy_digest=self.policy.digest,
            command=shlex.join(map(self.redactor.folders.hidden, shlex.split(self.sources.command))),
            product=handover.current().product,
            installed=handover.current().installed,
            handed_over=handover.keys_taken(self.plan.model_dump()),
            facts=FactsGiven(file.name, file.sha256, len(file.facts), file.questions, is_example) if file else None,
            tries_erasure=bool(plan.data_folder) or self.policy.covers(ERASED),
            buyer=plan.buyer or "",
            purpose=plan.purpose or "",
            signers=tuple(Signer(signer.role, signer.identity) for signer in plan.signers),
            **who_answers_and_grades(plan),
            **{key: getattr(plan, key) for key in _AS_IN_THE_PLAN},
        )

    def masked_plan(self) -> Plan:
        plan = self.plan
        addresses = {key: masked(value) for key in ADDRESSES if (value := getattr(plan, key))}
        options = {key: shown(key, value) for key, value in plan.adapter_options.items()}
        restart = plan.restart and masked_command(plan.restart)
        files = (*CODE_KEYS, "facts", "data_folder")
        code = {key: self.redactor.folders.hidden(value) for key in files if (value := getattr(plan, key))}
        return plan.model_copy(update={**addresses, **code, "adapter_options": options, "restart": restart})

    def begin(self, log: Log) -> None:
        """Record the run's settings and what it plans to do."""
        machine = f"{platform.system()} {platform.machine()}, {len(cores())} cores, Python {platform.python_version()}"
        log.record(
            RunStarted(
                format=FORMAT,
                kit_version=__version__,
                run_id=self.run_id,
                started_at=timestamp(),
                settings=self.settings,
                machine=machine,
            )
        )
        log.record(
            Planned(
                cases=(sanity.CASE, *self.cases),
                fixtures={
                    name: document.data for name, document in zip(self.fixtures, self.sources.fixtures, strict=True)
                },
                not_tested=tuple(limit for f in self.fixtures.values() for limit in f.not_tested(self.settings)),
            )
        )

    def harness(self, log: Log, workers: int = 1) -> Harness:
        adapter, options, embedder = self.found.adapter, dict(self.tools.adapter_options), ""
        gateway = self._gateway.start(log.redactor) if self._gateway else None
        if gateway and gateway.models.embeds_only and adapter.embedding_option:
            embedder, options[adapter.embedding_option] = masked(options[adapter.embedding_option]), gateway.url
        return Harness(
            AdapterFactory(self.found.reference, options, self.workflow),
            log,
            prefix=self.run_id,
            timeout=self.plan.timeout,
            seed=self.settings.seed,
            operations=self.operations,
            single_client=self._single_client,
            startup_seconds=adapter.startup_seconds,
            caveats=adapter.caveats,
            first_query=sanity.FACT.query,
            rate=self.plan.rate,
            workers=workers,
            keeper_has_work=bool(self.workflow) or any(map(adapter.offers, ("setup", "restart", "teardown"))),
            gateway=gateway,
            embedder=embedder,
        )

    def input_files(self) -> dict[str, str]:
        """The content of the bundle's `inputs/`."""
        plan = self.redactor.data(self.masked_plan().model_dump(mode="json", exclude_defaults=True, exclude={"bundle"}))
        source = self.found.source
        files = {
            "plan.yaml": yaml.safe_dump(plan, sort_keys=False, allow_unicode=True, width=1000),
            "adapter.json": fingerprint("adapter", plan["adapter"], source),
        }
        if self.settings.guard and self.plan.guard and self.plan.guard != DEFAULT_GUARD:
            module = import_object(split_reference(self.plan.guard)[0])
            files["guard.json"] = fingerprint("guard", plan["guard"], Path(module.__file__))
        if source and source.suffix.lower() in PROFILE_SUFFIXES:
            files["profile.yaml"] = self.redactor.text(read(source).text)
        # These two are judged again later, so they have to stay as they were used.
        files["policy.yaml"] = self.sources.policy.text
        for number, (name, document) in enumerate(zip(self.fixtures, self.sources.fixtures, strict=True), 1):
            # A name in another script would be stored differently by different file systems.
            files[f"fixtures/{name if name.isascii() else f'({number})'}.yaml"] = document.text
        return files


def _data_folder(plan: Plan) -> Path | None:
    if plan.data_folder and not Path(plan.data_folder).is_dir():
        raise InputError(f"--mem-data-folder: {plan.data_folder} is not a folder.")
    return Path(plan.data_folder).resolve() if plan.data_folder else None


def _fixtures(sources: Sources) -> dict[str, BaseFixture]:
    loaded: dict[str, BaseFixture] = {}
    for document in sources.fixtures:
        fixture = load_fixture(document)
        if fixture.name.casefold() in map(str.casefold, loaded):
            raise document.error(("name",), f"another fixture of this run is called {fixture.name} too")
        loaded[fixture.name] = fixture
    return loaded
