"""Verdicts, as a pure function of evidence and policy."""

VERSION = 5
"""Goes up whenever the same evidence and policy could get another verdict."""
