"""Conflict logic that a buyer would have to build, as a layer above any adapter. One module a workflow."""
