"""Runs sessions in worker processes and records what they do. It never sees the policy.

Workers import `worker`, `driver`, `operations` and `release`; keep those to the standard library. A function that a
session runs has its module imported there too.
"""
