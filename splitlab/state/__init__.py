"""Everything that a visitor has chosen, and the ways to save it."""
