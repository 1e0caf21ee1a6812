"""Reading a listing to its end. One that was not is incomplete, and says why."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from memaccept.candidates.profiles import paths
from memaccept.candidates.profiles.model import Paging
from memaccept.candidates.profiles.replies import Reply, mapping
from memaccept.candidates.profiles.templates import OMIT
from memaccept.contract import MAX_REPLY_BYTES, AdapterError, Listing, Record, Unavailable
from memaccept.contract.operations import OPERATIONS
from memaccept.harness.pace import waiting_out_throttling

MAX_PAGES = 2000


@dataclass(frozen=True)
class Page:
    reply: Reply
    records: list[Record] | None
    """None where a rule says that the reply means "nothing here"."""
    last_id: Any = None


class _CutShort(Exception):
    """Why the listing is incomplete."""


class _Progress:
    def __init__(self, paging: Paging) -> None:
        self.records: list[Record] = []
        self._paging = paging
        self._positions: list[Any] = []
        self._seen: set[tuple[str, str | None, str]] = set()
        self._total: int | None = None

    def after(self, page: Page) -> Any:
        """The value of `page` for the next request, or None at the listing's true end."""
        position = None
        if page.records is not None:
            keys = {(record.id, record.revision, record.text) for record in page.records}
            if keys and keys <= self._seen:  # Not kept: a request that the server ignores must not show as duplicates.
                raise _CutShort("a page only repeated earlier records")
            self._seen |= keys
            self.records += page.records
            if path := self._paging.total:
                total = paths.expect("paging.total", path, page.reply.data, "a number", int, float, str)
                if isinstance(total, str) and not total.isdecimal():
                    raise paths.Miss(f"`paging.total: {path}` gave no whole number")
                self._total = int(total)
            position = self._next(page, page.records)
        elif self._positions and (self._paging.by == "token" or self._paging.more):
            raise _CutShort("a page that was announced is not there")
        if position is None and self._total is not None and len(self._seen) < self._total:
            raise _CutShort(f"it has {len(self._seen)} of the {self._total} records that the candidate counts")
        if position in self._positions:
            raise _CutShort("a page pointed back to an earlier one")
        self._positions.append(position)
        return position

    def _next(self, page: Page, records: list[Record]) -> Any:
        paging, data = self._paging, page.reply.data
        more = bool(paths.find("paging.more", paging.more, data)) if paging.more else None
        if paging.by == "none":
            if more or (paging.limit and len(records) >= paging.limit):
                raise _CutShort("there may be more than one reply holds")
            return None
        if more is False:
            return None
        if paging.by == "token":
            token = paths.expect("paging.next", str(paging.next), data, "text or a number", str, int, type(None))
            position = None if token == "" else token
        elif not records or (not more and self._total is not None and len(self._seen) >= self._total):
            position = None
        else:
            number = (paging.first or 0) + len(self._positions) + 1
            position = {"number": number, "offset": len(self.records), "last-id": page.last_id}[paging.by]
        if position is None and more:
            raise _CutShort("the candidate says that there is more, and gives no way to it")
        return position


def read_all(
    operation: str, paging: Paging | None, fetch: Callable[[Any], Page], *, pause: float, timeout: float
) -> Listing:
    deadline = time.monotonic() + timeout / 2
    progress = _Progress(paging or Paging(by="none"))
    raws: list[str] = []
    position: Any = OMIT
    size = 0
    try:
        for _ in range(MAX_PAGES):
            page = waiting_out_throttling(partial(fetch, position), deadline) if raws else fetch(position)
            raws.append(page.reply.raw)
            if (size := size + len(page.reply.raw)) > MAX_REPLY_BYTES:
                raise AdapterError(f"the listing is past the limit of {MAX_REPLY_BYTES >> 20} MiB")
            with mapping(operation, page.reply):
                position = progress.after(page)
            if paging is None and OPERATIONS[operation].can_be_complete:
                raise _CutShort("the profile has no `paging` to say where it ends")
            if position is None:
                return Listing(progress.records, complete=OPERATIONS[operation].can_be_complete, raw="\n".join(raws))
            time.sleep(pause)
        detail = f"it has more than {MAX_PAGES} pages"
    except _CutShort as reason:
        detail = str(reason)
    except Unavailable as error:
        if not raws:
            raise
        detail = f"a later page failed: {error}"
    return Listing(progress.records, raw="\n".join(raws), detail=detail)
