"""Under `memaccept try`, an adapter's `workdir` lies with the rest of the product's data, and not with the kit's."""

import os
from dataclasses import replace
from pathlib import Path

from memaccept.contract import Context

DATA_VARIABLE = "MEMACCEPT_TRY_DATA"


def with_product_workdir(context: Context) -> Context:
    if not (data := os.environ.get(DATA_VARIABLE)):
        return context
    # Each harness of a run needs a folder of its own.
    workdir = Path(data, f"local-{context.workdir.name.removeprefix('memaccept-')}")
    workdir.mkdir(mode=0o700, exist_ok=True)
    return replace(context, workdir=workdir)
