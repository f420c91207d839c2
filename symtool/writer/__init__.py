"""Writes symbols files: in the form dpkg ships, or as edits to the original."""
