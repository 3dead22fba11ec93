"""A fitted tree as text, Python and SQL."""
