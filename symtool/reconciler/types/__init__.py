"""Judges two releases' types by what a program that was built against the older depends on."""
