"""Turns results into text, JSON and the formats of CI services."""
