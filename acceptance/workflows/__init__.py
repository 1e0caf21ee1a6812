"""Conflict logic that a buyer would have to build, above any adapter.

Each shipped workflow is one module, written against `memaccept.Workflow` alone. The modules that start with _ put
any workflow, shipped or the buyer's, between the harness and an adapter.
"""
