"""Plotly figures. Each gets a summary of bounded size, never a whole large table."""
