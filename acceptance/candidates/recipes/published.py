"""What `benchmarks/results.py` needs to know of a product for docs/results.md. No verdict reads it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FixedFault:
    """A fault that users reported, with the release that has it and the one that fixed it."""

    package: str
    versions: tuple[str, str]
    words: str
    """What follows `memaccept try`, with `{}` for the version."""
    case: str
    guarantee: str
    fault: str


@dataclass(frozen=True)
class Published:
    title: str
    fixed_faults: tuple[FixedFault, ...] = ()
    has_a_model: bool = False
    """It runs the model suite too, besides the suites that every product runs."""
