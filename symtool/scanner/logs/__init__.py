"""Reads the diffs of dpkg-gensymbols from build logs, and checks them against its messages."""
