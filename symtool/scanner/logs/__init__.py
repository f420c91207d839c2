"""Build logs: the diffs of dpkg-gensymbols, held to what it says beside them."""
