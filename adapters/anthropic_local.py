"""The local memory tool of the `anthropic` SDK: files in a folder. No model and no hosted service is called."""

import json
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from typing import Any, Literal

from memaccept.adapters.helpers.library import Recorded
from memaccept.adapters.helpers.limits import PRODUCT_CALL_SECONDS
from memaccept.candidates.recipes.published import Published
from memaccept.candidates.recipes.recipe import Recipe
from memaccept.contract import Adapter, Claim, Description, Listing, Query, Record, Unavailable, Write, WriteResult

_ROOT = "/memories"
_SHARED_FILE = "facts"
_STR_REPLACE = "`BetaLocalFilesystemMemoryTool.str_replace` and its error message, in anthropic 2.25.0"
_CLAIMS = (
    Claim(
        "`str_replace` changes nothing unless the old text is in the file, word for word.",
        _STR_REPLACE,
        promises=("no-silent-overwrite", "stale-writes-refused"),
        when="old-base",
    ),
    Claim(
        "`str_replace` takes the old text and no revision, so a text that has changed back counts as unchanged.",
        _STR_REPLACE,
        disclaims=("no-silent-overwrite", "stale-writes-refused"),
        when="changed-back",
    ),
)


class AnthropicLocal(Adapter):
    @dataclass(frozen=True)
    class Options:
        fact_is: Literal["file", "line"] = "file"
        """A file for each fact, which is the safest use; or a line each in one file, as an agent's notes often are."""

    requires = ("anthropic",)
    call_seconds = PRODUCT_CALL_SECONDS

    def open(self) -> None:
        from anthropic.lib.tools import ToolError
        from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

        self._tool_class, self._refusal = BetaLocalFilesystemMemoryTool, ToolError
        self._by_line = self.options.fact_is == "line"

    def describe(self) -> Description:
        return Description(
            "Anthropic SDK's local memory tool",
            version("anthropic"),
            storage=f"A scope is a base folder, and a fact is one {self.options.fact_is}.",
            conflict_rule="`str_replace` names the text that its session read, and is refused if that is gone.",
            configuration={"fact_is": self.options.fact_is},
            limits=(
                "The tool has no search, and the kit plays the model that would choose its commands.",
                "The adapter gives each add a new name. One made from the text would stop duplicates.",
            ),
            recall_ignores_query=True,
            claims=_CLAIMS,
            isolated_by_adapter="giving each scope a base folder of its own",
        )

    def _tool(self, scope: str) -> Recorded:
        folder = sha256(scope.encode()).hexdigest()[:32]
        tool = self._tool_class(str(self.context.workdir / folder))
        return Recorded(tool, f"BetaLocalFilesystemMemoryTool({folder!r})")

    def _change(self, scope: str, command: str, name: str, **arguments: Any) -> WriteResult:
        path = f"{_ROOT}/{_SHARED_FILE if self._by_line else name}"
        try:
            return WriteResult("applied", raw=self._tool(scope).call({"command": command, "path": path, **arguments}))
        except self._refusal as error:
            stale = "did not appear verbatim" in str(error)
            return WriteResult("conflict" if stale else "failed", raw=str(error), detail=str(error))

    def _stored(self, name: str, text: str) -> str:
        """`str_replace` takes any part of a file, so a text is framed, or a stale one could match inside another."""
        return json.dumps([name, text]) if self._by_line else f"<fact>\n{text}\n</fact>"

    def create_scope(self, scope: str) -> str:
        if self._by_line:
            self._change(scope, "create", _SHARED_FILE, file_text="")
        return scope

    def add(self, scope: str, write: Write) -> WriteResult:
        if self._by_line:
            line = self._stored(write.key, write.text)
            return self._change(scope, "insert", write.key, insert_line=0, insert_text=line)
        return self._change(scope, "create", write.key, file_text=self._stored(write.key, write.text))

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        old, new = self._stored(base.id, base.text), self._stored(base.id, write.text)
        return self._change(scope, "str_replace", base.id, old_str=old, new_str=new)

    def delete(self, scope: str, record: Record) -> WriteResult:
        if self._by_line:
            line = self._stored(record.id, record.text) + "\n"
            return self._change(scope, "str_replace", record.id, old_str=line, new_str="")
        return self._change(scope, "delete", record.id)

    def clear(self, scope: str) -> None:
        try:
            self._tool(scope).clear_all_memory()
        except self._refusal as error:
            raise Unavailable(str(error)) from error

    def records(self, scope: str) -> Listing:
        tool, records, views = self._tool(scope), list[Record](), list[str]()

        def view(path: str) -> list[str]:
            """What follows the tab in each line after the heading: a path, or a line of the file."""
            views.append(tool.call({"command": "view", "path": path}))
            return [line.partition("\t")[2] for line in views[-1].split("\n")[1:]]

        try:
            for path in view(_ROOT)[1:]:
                lines = view(path)
                if self._by_line:
                    records += [Record(*json.loads(line)) for line in lines if line]
                else:
                    records.append(Record(path.removeprefix(f"{_ROOT}/"), "\n".join(lines[1:-1])))
        except self._refusal as error:
            raise Unavailable(str(error)) from error
        return Listing(records, complete=True, raw="\n".join(views))

    def recall(self, scope: str, query: Query) -> Listing:
        return self.records(scope)


RECIPE = Recipe(
    "anthropic",
    "2.25.0",
    megabytes=35,
    library=True,
    published=Published("Anthropic memory tool"),
)
