"""Decides which exports are a library's interface, and which it could hide."""
