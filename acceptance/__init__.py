"""Acceptance tests for AI-agent memory stores.

The names below load on first use, because pytest imports this package in every run.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memaccept.contract import (
        Adapter,
        AdapterError,
        Answer,
        Claim,
        Context,
        Description,
        Listing,
        NotOffered,
        Query,
        Record,
        Throttled,
        Unavailable,
        Unreachable,
        Where,
        Workflow,
        Write,
        WriteResult,
    )

__version__ = "0.3.1"
__all__ = [
    "Adapter",
    "AdapterError",
    "Answer",
    "Claim",
    "Context",
    "Description",
    "Listing",
    "NotOffered",
    "Query",
    "Record",
    "Throttled",
    "Unavailable",
    "Unreachable",
    "Where",
    "Workflow",
    "Write",
    "WriteResult",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("memaccept.contract"), name)
    raise AttributeError(f"module 'memaccept' has no attribute {name!r}")
