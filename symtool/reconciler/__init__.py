"""Compares templates with builds. Opens no file."""
