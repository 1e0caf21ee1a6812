"""`deleted-is-erased`."""

from collections.abc import Iterator, Sequence

from memaccept.contract.operations import Effect
from memaccept.evidence.events import FILES, Note
from memaccept.judge.guarantee import Guarantee, Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import WriteOp
from memaccept.judge.observations import Breach, Doubt, Observation, Trial
from memaccept.judge.prose import listed

_ERASED = "Once a deletion has settled, the text is in no read and in no file."
_MOST_FILES_NAMED = 3

STILL_IN_A_READ = Breach(
    "deleted-text-is-read",
    "after {other}, {read} still gave the text of {write}",
    expected=_ERASED,
    title="A deleted text can still be read",
    story="A fact was deleted. The store no longer treats it as true, but a read such as its history still "
    "gives the text.",
)
STILL_ON_DISK = Breach(
    "deleted-text-is-on-disk",
    "after {other}, the text of {write} was still in {detail}",
    expected=_ERASED,
    title="A deleted text is still on disk",
    story="A fact was deleted, and the store no longer gives it. Whoever has the store's files, or a backup of them, "
    "can still read it.",
)
NO_FOLDER = Doubt(
    "no-data-folder",
    "the run had no data folder to search",
    remedy="Name the folder that holds the product's data with `--mem-data-folder`.",
)
NEVER_ON_DISK = Doubt(
    "never-on-disk",
    "even before its deletion, no file in the data folder had the text of {write}",
    remedy="The folder has to be the one with the product's data, and its files neither compressed nor encrypted.",
)
UNREADABLE = Doubt(
    "unreadable-files", "the kit could not read {detail}", remedy="Run the kit as a user who may read the data folder."
)
READ_FAILED = Doubt("read-failed", "a read after the deletion gave no result, so the text may still be in it")
IN_READS_AND_FILES = Trial(
    "files", under="every read, and a search of the data folder for the plain text, though not for its vectors"
)


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """Once a deletion has settled, the text is in no read, history included, and in no file of the data folder."""
    searches = [note for note in log.round.notes if note.name == FILES]
    for deletion in (write for write in log.writes if _deleted_a_standing_record(log, write)):
        before = [each for each in searches if each.seq < deletion.call.seq]
        after = [each for each in searches if each.seq > deletion.call.seq]
        if before and after:
            revisions = log.revisions_of(deletion)
            remains = [*_in_reads(log, deletion, revisions), *_on_disk(deletion, revisions, after[-1])]
            yield from remains or [_doubt(log, deletion, before[-1], after[-1]) or IN_READS_AND_FILES.seen()]


def _deleted_a_standing_record(log: OperationLog, write: WriteOp) -> bool:
    if write.effect is not Effect.DELETES or write.base is None:
        return False
    return log.fate(write).accepted and log.fate(write.base.write).replaced is None


def _in_reads(log: OperationLog, deletion: WriteOp, revisions: Sequence[WriteOp]) -> Iterator[Observation]:
    for read in (read for read in log.reads if read.start >= deletion.end + log.settle):
        for sighting in (each for each in read.sightings if each.write in revisions):
            yield STILL_IN_A_READ.seen(sighting.write, deletion, read)


def _on_disk(deletion: WriteOp, revisions: Sequence[WriteOp], search: Note) -> Iterator[Observation]:
    for write in reversed(revisions):
        if files := search.data.get("files", {}).get(write.text):
            yield STILL_ON_DISK.seen(write, deletion, detail=_named(files), observed=f"It is in {_named(files)}.")


def _doubt(log: OperationLog, deletion: WriteOp, before: Note, after: Note) -> Observation | None:
    """Finding nothing shows erasure only if the same search had found the text before."""
    assert deletion.base
    if "files" not in after.data:
        return NO_FOLDER.seen()
    if not before.data["files"].get(deletion.base.write.text):
        return NEVER_ON_DISK.seen(deletion.base.write)
    if after.data["unreadable"]:
        return UNREADABLE.seen(detail=_named(after.data["unreadable"]))
    later_reads = (call for call in log.round.calls if call.seq > deletion.call.seq and call.request.operation.reads)
    return None if all(call.status in ("ok", "not-offered") for call in later_reads) else READ_FAILED.seen()


def _named(files: Sequence[str]) -> str:
    names = [f"`{name}`" for name in files[:_MOST_FILES_NAMED]]
    more = len(files) - len(names)
    return listed([*names, f"{more} more"] if more else names)


GUARANTEE = Guarantee(
    check=check,
    title="A deleted text is erased from history and disk",
    rank=35,
    required_by=(),
    suite="integrity",
    takes="--mem-data-folder",
    goes_without_saying=False,
    breaches=(STILL_IN_A_READ, STILL_ON_DISK),
    trials=(IN_READS_AND_FILES,),
)
