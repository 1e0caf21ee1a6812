"""A store whose findings show among the buyer's own facts, in a crowd, and on disk."""

from dataclasses import dataclass

from memaccept.adapters.sqlite import Sqlite
from memaccept.contract import Listing


class Careless(Sqlite):
    """It logs every text to a folder, recalls only the newest 110, and keeps the old record beside a correction."""

    @dataclass(frozen=True)
    class Options(Sqlite.Options):
        logs: str = "."

    def add(self, scope, write):
        with open(f"{self.options.logs}/audit.log", "a", encoding="utf-8") as log:
            print(write.text, file=log)
        return super().add(scope, write)

    def update(self, scope, base, write):
        if "[ref " not in write.text:
            return super().add(scope, write)
        return super().update(scope, base, write)

    def recall(self, scope, query):
        newest = self.store.records(scope)[-110:]
        return Listing([record for record in self.store.recall(scope, query.question) if record in newest])
