"""What mem0's vendor promises and disclaims."""

from memaccept.contract import Claim

_GUIDE = "docs/core-concepts/memory-operations/add.mdx in mem0ai/mem0, at commit 0e4e5a1"

_SCOPED = Claim(
    "A memory is added under a user_id, and a search or listing is filtered by it.",
    "the docstring of `Memory.add`, in mem0ai 1.0.11 and 2.2.1",
    promises=("scopes-are-isolated",),
)
_BY_ID = Claim(
    "`update`, `delete` and `history` take a memory's id and no user_id. So mem0 isn't told the caller's scope, and "
    "the application has to check whose id it is.",
    "the signatures of those methods of `Memory`, in mem0ai 1.0.11 and 2.2.1",
    disclaims=("scopes-are-isolated",),
    when="foreign-id",
)
# It is not taken for a promise about the disk, where the remains may be those of another vendor's database.
_ERASES = Claim(
    "Deleting a memory satisfies a user's request for erasure under the GDPR or the CCPA, in the open-source SDK too.",
    "docs.mem0.ai/core-concepts/memory-operations/delete, which names no version, as of December 2026",
    promises=("deleted-text-is-read",),
)
_AS_GIVEN = Claim(
    "By default mem0 looks for duplicates. This run opted out with `infer=False`, under which a text is stored just as "
    "it is given.",
    _GUIDE,
    promises=("stored-as-written",),
    disclaims=("no-duplicates",),
)
_RAW_ADDS_RETIRE_NOTHING = Claim(
    "An `add` with `infer=False` is not compared with the stored memories, so it replaces none.",
    _GUIDE,
    disclaims=("old-values-retire",),
)
_LATEST_WINS = Claim(
    "With `infer=True` a text is checked against the stored memories for duplicates and contradictions, and the "
    "latest fact wins.",
    _GUIDE,
    promises=("no-duplicates", "old-values-retire"),
    when="nothing-special",
)
_SKIPS_KNOWN_FACTS = Claim(
    "With `infer=True` the model is told to skip what is already stored, and an exact repeat is dropped.",
    "`ADDITIVE_EXTRACTION_PROMPT` and `Memory._add_to_vector_store`, in mem0ai 2.2.1",
    promises=("no-duplicates",),
    when="nothing-special",
)
_ONLY_ADDS = Claim(
    "With `infer=True`, `add` only ever adds. Memories pile up, and none is overwritten.",
    "the README of mem0ai 2.2.1",
    disclaims=("old-values-retire",),
)


def claims(*, infer: bool, only_adds: bool, corrects_by_adding: bool) -> tuple[Claim, ...]:
    """`only_adds` is true from release 2, whose model no longer updates or deletes."""
    if not infer:
        on_adding, on_correcting = [_AS_GIVEN], [_RAW_ADDS_RETIRE_NOTHING]
    elif only_adds:
        on_adding, on_correcting = [_SKIPS_KNOWN_FACTS], [_ONLY_ADDS]
    else:
        on_adding, on_correcting = [_LATEST_WINS], []
    if corrects_by_adding:
        return (_SCOPED, _BY_ID, _ERASES, *on_adding, *on_correcting)
    return (_SCOPED, _BY_ID, _ERASES, *on_adding)
