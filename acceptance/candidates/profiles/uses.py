"""Which templates a profile has, and which variables those use."""

from collections.abc import Iterator
from typing import Any

from memaccept.candidates.profiles import model, templates
from memaccept.candidates.profiles.model import Profile, given
from memaccept.contract.operations import Operation
from memaccept.inputs.document import Location

HTTP_KEYS = ("request", "query", "query_from", "headers", "body")
MCP_KEYS = ("tool", "arguments", "structured")


def record_variable(operation: Operation) -> str:
    """What a template calls the record that an operation names."""
    return "base" if "write" in operation.arguments else "record"


def strings(value: Any, at: Location = ()) -> Iterator[tuple[Location, str]]:
    if isinstance(value, str):
        yield at, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (*at, key), key
            yield from strings(item, (*at, key))
    elif isinstance(value, list | tuple):
        for number, item in enumerate(value):
            yield from strings(item, (*at, number))


def names_in(value: Any) -> set[str]:
    return {name for _, text in strings(value) for name in templates.names_in(text)}


def sent_parts(request: model.Request) -> dict[str, Any]:
    return {key: value for key, value in given(request).items() if key in (*HTTP_KEYS, *MCP_KEYS)}


def all_sent_parts(operation: model.Request) -> list[dict[str, Any]]:
    """Every template of an operation."""
    requests = [operation, *(value for _, value in operation if isinstance(value, model.Request))]
    return [prepared_parts(operation), *map(sent_parts, requests)]


def prepared_parts(operation: model.Request) -> dict[str, Any]:
    """The templates that are filled in ahead of the request, which then reads them as variables."""
    return {key: value for key, value in given(operation).items() if key in ("id", "each")}


def server_names(profile: Profile) -> set[str]:
    """The variables that a stdio server's start depends on."""
    return names_in([profile.mcp.command, profile.mcp.env, profile.mcp.cwd]) if profile.mcp else set()


def starts_for_each_scope(profile: Profile) -> bool:
    return bool({"scope", "folder"} & server_names(profile))
