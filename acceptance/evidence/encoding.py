"""Events to JSON. Standard library only, so that workers start fast."""

import json
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any


@cache
def _defaults(cls: type[Any]) -> dict[str, Any] | None:
    if not is_dataclass(cls):
        return None
    defaults = {f.name: f.default if f.default_factory is MISSING else f.default_factory() for f in fields(cls)}
    return defaults | {"type": MISSING}


def _plain(value: Any) -> Any:
    defaults = _defaults(type(value))  # type: ignore[arg-type]
    if defaults is None:
        return str(value)
    return {name: item for name, item in vars(value).items() if item != defaults.get(name)}


to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_plain).encode


def encode(value: Any) -> bytes:
    """One line of JSON. A candidate can send half a surrogate pair, which UTF-8 can't hold."""
    return to_json(value).encode("utf-8", "replace")
