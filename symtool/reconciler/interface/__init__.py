"""What counts as a library's interface, and whether its types changed."""
