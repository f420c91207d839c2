"""Finds the public headers and reads them with clang."""
