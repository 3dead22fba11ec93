"""Exact nearest neighbours: a quick float32 screen finds candidates, and float64 decides among them."""
