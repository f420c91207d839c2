"""The maintainer's jobs, from paths to proposals. They read files, but never print."""
