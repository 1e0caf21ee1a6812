"""The kit's own store, which shows what passing looks like, and its HTTP server."""
