"""Stores whose faults take a size, a type, a crowd or one of the optional operations, and stores that lack one."""

from dataclasses import replace

from memaccept import Adapter, Listing, WriteResult
from memaccept.adapters.sqlite.adapter import Sqlite


class HasFourNarrowFaults(Sqlite):
    def add(self, scope, write):
        """It keeps no more than 60,000 characters."""
        return super().add(scope, replace(write, text=write.text[-60_000:]))

    def batch(self, scope, writes):
        """Every record gets the last one's metadata."""
        return super().batch(scope, [replace(write, metadata=writes[-1].metadata) for write in writes])

    def recall(self, scope, query):
        """A quotation mark makes it find nothing."""
        return Listing([]) if '"' in query.question else super().recall(scope, query)

    def delete_where(self, scope, where):
        """It stops after its first page."""
        for record in self.store.records(scope, where)[:100]:
            self.store.delete(scope, record.id)
        return WriteResult("applied")


def _flat(write):
    if any(value is None or isinstance(value, list | dict) for value in (write.metadata or {}).values()):
        raise ValueError("metadata must be flat")
    return write


class RaisesOnNestedMetadata(Sqlite):
    def add(self, scope, write):
        return super().add(scope, _flat(write))

    def update(self, scope, base, write):
        return super().update(scope, base, _flat(write))


class OnlyAdds(Sqlite):
    update, resolve, delete, clear = Adapter.update, Adapter.resolve, Adapter.delete, Adapter.clear


class OnlyAddsAndCutsTexts(OnlyAdds):
    def add(self, scope, write):
        return super().add(scope, replace(write, text=write.text[-60_000:]))
