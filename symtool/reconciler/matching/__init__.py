"""Which line covers each export, and what dpkg-gensymbols makes of that."""
