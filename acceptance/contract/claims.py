"""What a vendor promises and disclaims. It tells a bug from a gap, and never changes a verdict."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

Circumstance = Literal[
    "nothing-special",
    "other-records",
    "old-base",
    "after-resolution",
    "repeated-text",
    "after-removal",
    "crowd",
    "many-changes",
    "special-text",
    "size",
    "concurrent",
    "changed-back",
    "fault",
    "awkward-question",
    "own-question",
    "reserved-key",
    "typed-metadata",
    "unlisted-id",
    "shared-key",
    "expiry",
    "append",
    "batch",
    "similar-names",
    "scope-in-metadata",
    "foreign-id",
]
"""What it takes to bring a finding about."""

EVERYTHING = "all"


@dataclass(frozen=True)
class Claim:
    """One statement of the vendor's, put in the adapter author's own words."""

    text: str
    source: str
    """Where the vendor says so, and for which version."""
    _: KW_ONLY
    promises: tuple[str, ...] = ()
    disclaims: tuple[str, ...] = ()
    """Each is the id of a guarantee or of a finding, or `all`."""
    when: Circumstance | None = None
    """The one circumstance that it is limited to, as in "concurrent requests are undefined"."""
