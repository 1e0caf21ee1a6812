"""Agno's user memories, on SQLite."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from types import MappingProxyType
from typing import Any

from memaccept.adapters.agno.claims import KEEPS_FORMER_PREFERENCES, PER_USER
from memaccept.adapters.agno.stand_in import script
from memaccept.adapters.helpers.library import Recorded
from memaccept.adapters.helpers.limits import sqlite_limits
from memaccept.adapters.helpers.model import ChatOptions, ModelAdapter, model_key
from memaccept.contract import Description, Listing, Query, Record, Unavailable, Write, WriteResult
from memaccept.contract.model import Script

_NO_MODEL = (
    "`MemoryManager` was called with no model. Where an agent makes the memories, Agno tells its model not to repeat "
    "what is stored."
)


@contextmanager
def _database() -> Iterator[None]:
    from sqlalchemy.exc import OperationalError

    try:
        yield
    except OperationalError as error:
        raise Unavailable(str(error)) from error


class Agno(ModelAdapter):
    @dataclass(frozen=True, kw_only=True)
    class Options(ChatOptions):
        infer: bool = False
        """Tell each text to Agno's chat model, which decides what to add, update and delete."""

    requires = ("agno", "sqlalchemy", "openai")
    model_options = MappingProxyType({"infer": "true"})

    @classmethod
    def stand_in(cls, options: Any) -> Script | None:
        return script if options.infer else None

    def setup(self) -> None:
        """The table is made by the first write, which must not be a race."""
        self.open()
        self.manager.add_user_memory(_memory(Write("The first write.", "")), user_id=self.context.prefix)
        self.clear(self.context.prefix)
        self.close()

    def open(self) -> None:
        os.environ.update(AGNO_TELEMETRY="false")
        from agno.db.sqlite import SqliteDb
        from agno.memory import MemoryManager

        model = None
        if self.options.infer:
            from agno.models.openai import OpenAIChat

            model = OpenAIChat(id=self.options.model, base_url=self.model_url, api_key=model_key())
        self._db = SqliteDb(db_file=str(self.context.workdir / "agno.db"))
        self.manager = Recorded(MemoryManager(model=model, db=self._db), "manager")

    def close(self) -> None:
        self._db.db_engine.dispose()

    def describe(self) -> Description:
        told = "Every text is told to `create_user_memories`, and a model edits the memories."
        return Description(
            "Agno",
            version("agno"),
            storage="A scope is a user_id. "
            + (told if self.options.infer else "A fact is one memory, and `replace_user_memory` replaces it whole."),
            conflict_rule="No write takes a revision or condition.",
            rewrites_text=self.options.infer,
            recall_ignores_query=True,
            configuration={"infer": self.options.infer, "db": "SqliteDb"},
            limits=(
                "Recall returns all of the user's memories, as Agno puts them into an agent's context. Its search by "
                "a model wasn't tested.",
                *(() if self.options.infer else (_NO_MODEL,)),
                *sqlite_limits(),
            ),
            claims=(PER_USER, KEEPS_FORMER_PREFERENCES) if self.options.infer else (PER_USER,),
        )

    @_database()
    def add(self, scope: str, write: Write) -> WriteResult:
        if self.options.infer:
            reply = self.manager.create_user_memories(write.text, agent_id=write.actor, user_id=scope)
        else:
            reply = self.manager.add_user_memory(_memory(write), user_id=scope)
        return WriteResult("applied", raw=reply)

    @_database()
    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        if self.options.infer:
            return self.add(scope, write)
        return WriteResult("applied", raw=self.manager.replace_user_memory(base.id, _memory(write), user_id=scope))

    @_database()
    def delete(self, scope: str, record: Record) -> WriteResult:
        return WriteResult("applied", raw=self.manager.delete_user_memory(record.id, user_id=scope))

    @_database()
    def clear(self, scope: str) -> None:
        self.manager.clear_user_memories(user_id=scope)

    @_database()
    def records(self, scope: str) -> Listing:
        found = self.manager.get_user_memories(user_id=scope)
        records = [Record(memory.memory_id, memory.memory, actor=memory.agent_id) for memory in found]
        return Listing(records, complete=True, raw=[memory.to_dict() for memory in found])

    def recall(self, scope: str, query: Query) -> Listing:
        return self.records(scope)


def _memory(write: Write) -> Any:
    from agno.db.schemas import UserMemory

    return UserMemory(write.text, agent_id=write.actor)
