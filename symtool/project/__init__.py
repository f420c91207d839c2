"""The source package, and which build goes with which file."""
