"""A tree as one SQL SELECT."""

from engine.export.sql.dialects import DIALECTS
from engine.export.sql.query import to_sql

__all__ = ["DIALECTS", "to_sql"]
