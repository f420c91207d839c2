"""Errors, text, limits, streams and other processes."""
