"""Check and update the symbols files of Debian library packages."""

__version__ = "0.1.0"
