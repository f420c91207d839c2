"""Proves that a plan's edits do what it reports, before it may be saved."""
