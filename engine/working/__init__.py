"""Arithmetic that is written once, and then printed or turned into the formulas of a spreadsheet."""
