"""Turns comparisons into a result and a plan of edits."""
