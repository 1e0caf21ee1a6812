"""What Cognee's vendor promises and disclaims."""

from memaccept.contract import Claim

CLAIMS = (
    Claim(
        "A search that names datasets looks within those.",
        "the docstring of `cognee.search`, in cognee 1.6.6",
        promises=("scopes-are-isolated",),
    ),
    Claim(
        "Within one process, the writes and deletions on a dataset wait for each other.",
        "the docstring of cognee/infrastructure/locks/dataset_lock.py, in cognee 1.6.6",
        promises=("writes-are-kept",),
        when="concurrent",
    ),
    Claim(
        "`forget` removes a document and the memory made from it, and `update` never creates a document. The bytes "
        "may stay in the databases' files.",
        "the docstrings of `cognee.forget` and `cognee.update`, in cognee 1.6.6",
        promises=("deleted-stays-gone",),
        disclaims=("deleted-text-is-on-disk",),
    ),
    Claim(
        "Content that is already there, unchanged, gets the id of the stored item.",
        "the docstring of `cognee.add`, in cognee 1.6.6",
        promises=("no-duplicates",),
        when="nothing-special",
    ),
)
