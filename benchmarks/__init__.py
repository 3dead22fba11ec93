"""Splitlab beside its peers. `make bench` runs every suite; `make bench ONLY="trees knn"` runs some."""
