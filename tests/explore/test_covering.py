"""The programs that cover each pair of dimensions, with no candidate."""

import pytest

from memaccept import fixtures
from memaccept.explore import covering
from memaccept.explore.dimensions import DIMENSIONS, Probe, offered
from memaccept.explore.probing import Material, program_of
from memaccept.explore.shrinking import shrink
from memaccept.inputs.document import read
from memaccept.workloads.parts.finding import load_fixture
from memaccept.workloads.parts.program_file import ProgramFile

EVERYTHING = {takes for values in DIMENSIONS.values() for takes in values.values()}
MATERIAL = Material(load_fixture(read(fixtures.shipped()["breadth"])).facts(), True, ("read", "delete_where"))


@pytest.mark.parametrize("seed", "123")
@pytest.mark.parametrize("abilities", [EVERYTHING, {"update", "clear", "crowd"}, set()], ids=["all", "few", "none"])
def test_each_pair_on_offer_is_covered_within_the_default_budget(abilities, seed):
    values = offered(abilities)
    programs = covering.programs(values, seed)
    probes = [probe for program in programs for probe in program]
    assert {pair for probe in probes for pair in probe.pairs()} == covering.seeds_of_pairs(values).keys()
    assert all(value in values[name] for probe in probes for name, value in probe._asdict().items())
    assert all(len({probe.scope for probe in program}) == 1 for program in programs)
    assert len(programs) <= 100


def test_every_program_is_one_that_a_user_could_have_written():
    programs = covering.programs(offered(EVERYTHING), "1")
    files = [ProgramFile.model_validate(program_of(probes, MATERIAL)) for probes in programs]
    steps = [step for file in files for step in file.program.single_steps]
    called = {step.operation.name for step in steps if step.operation}
    assert called >= {"append", "add_expiring", "records_where", "recall_where", "delete_where", "clear"}
    assert {step.id_by for step in steps} == set(DIMENSIONS["id"])
    assert {step.cut for step in steps} == {None, "reply", "request"}
    assert set().union(*(file.program.failing for file in files)) == {"database", "embedder"}


@pytest.mark.parametrize("seed", "123")
@pytest.mark.parametrize("abilities", [EVERYTHING, {"update", "restart"}], ids=["all", "no crowd"])
def test_every_pair_with_a_restart_takes_one_restart_for_each_kind_of_scope_name(abilities, seed):
    values = offered(abilities)
    programs = covering.programs(values, seed)
    files = [ProgramFile.model_validate(program_of(probes, MATERIAL)) for probes in programs]
    assert sum(bool(step.restart) for file in files for step in file.steps) == len(values["scope"])
    covered = {pair for probes in programs for probe in probes for pair in probe.pairs()}
    assert covered == covering.seeds_of_pairs(values).keys()


def test_a_seed_always_gives_the_same_programs_and_another_seed_others():
    first, again, other = (covering.programs(offered(EVERYTHING), seed) for seed in "112")
    assert first == again != other


def test_shrinking_leaves_only_the_dimensions_that_the_fault_takes():
    noisy = Probe(
        "update", "markup", "nested", "punctuation", "case", "reply", "older records", "in the scope", "restart"
    )

    def simpler(probes):
        return ([plainer] for plainer in probes[0].plainer())

    def fails(probes):
        return any((probe.metadata, probe.id) == ("nested", "reply") for probe in probes)

    assert shrink([Probe(), noisy, Probe()], simpler, fails) == [Probe("update", metadata="nested", id="reply")]
