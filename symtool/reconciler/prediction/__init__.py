"""Names and lines for the architectures that were not built, worked out from the headers."""
