"""Parses symbols files without losing a byte."""
