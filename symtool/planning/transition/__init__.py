"""Gives symbols files the names and the libraries that their packages now have."""
