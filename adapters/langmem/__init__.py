"""LangMem: its adapter, its recipe and the stand-in for its model."""
