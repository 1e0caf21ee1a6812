"""`memaccept report`."""

from pathlib import Path
from typing import Annotated

import typer

from memaccept.reports import render
from memaccept.reports.bundle import review_bundle


def command(bundle: Path, output: Annotated[Path, typer.Option("-o", "--output")]) -> None:
    """Render a bundle's evidence, also that of an interrupted run."""
    review = review_bundle(bundle)
    result = review.finish()
    output.write_text((render.markdown if output.suffix == ".md" else render.html)(review, result), "utf-8")
