"""Honest scores: splits, metrics, cross-validation, and checks for what flatters a score."""
