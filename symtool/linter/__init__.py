"""Named checks on symbols files, which need no build."""
