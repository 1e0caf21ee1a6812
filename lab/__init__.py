"""Installs real memory products, runs the kit on them and regenerates docs/results.md: `python -m lab`."""

import os
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
HOME = Path(os.environ.get("MEMACCEPT_LAB") or CHECKOUT / ".lab").resolve()


class LabError(Exception):
    """Something could not be installed or started. It says nothing about a product's verdict."""
