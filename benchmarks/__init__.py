"""Measurements of the kit: `python -m benchmarks`."""
