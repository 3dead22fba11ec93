"""Exercises that are worked by hand, and a check of each answer that names the slip behind a wrong one."""
