"""Generating programs, and shrinking those that break a guarantee."""
