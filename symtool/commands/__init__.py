"""The commands, one in each module. Each is also a function of the API."""
