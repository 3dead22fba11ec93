"""How each database spells what the query needs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    title: str


DIALECTS = {
    "sqlite": Dialect("SQLite"),
    "duckdb": Dialect("DuckDB"),
    "postgresql": Dialect("PostgreSQL"),
    "mysql": Dialect("MySQL"),
    "spark": Dialect("Spark SQL"),
}
