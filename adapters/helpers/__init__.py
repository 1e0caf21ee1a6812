"""Clients that adapters are built on: `http` and `mcp`."""
