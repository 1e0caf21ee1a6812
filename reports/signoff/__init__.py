"""Verifying a bundle, signing it, and the acceptance report. A bundle is read here as a stranger's work."""
