"""A tree or a rule set as one SQL SELECT."""

from engine.export.sql.dialects import DIALECTS
from engine.export.sql.query import rules_to_sql, to_sql

__all__ = ["DIALECTS", "rules_to_sql", "to_sql"]
