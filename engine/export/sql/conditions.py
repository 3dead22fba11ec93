"""A condition as a test of its column's cleaned value. A NULL passes only the side for blanks."""

from dataclasses import dataclass

from engine.encoding import Column, to_moment
from engine.export.sql.dialects import Dialect
from engine.tree.node_tests import ANY_VALUE
from engine.tree.paths import Condition


@dataclass(frozen=True)
class Value:
    """`sql` refers to the cleaned value of `column`."""

    column: Column
    sql: str
    dialect: Dialect

    def meets(self, condition: Condition) -> str:
        known = self._known_meets(condition)
        return f"({known} OR {self.sql} IS NULL)" if condition.or_missing else known

    def _known_meets(self, condition: Condition) -> str:
        if condition.among is not None:
            names = condition.among
            return f"{self.dialect.exactly(self.sql)} IN {self.dialect.literals(names)}" if names else "1 = 0"
        if isinstance(condition.equals, str):
            return f"{self.dialect.exactly(self.sql)} = {self.dialect.literal(condition.equals)}"
        bounds = (("=", condition.equals), (">", condition.above), ("<=", condition.up_to))
        tests = [f"{self.sql} {sign} {self._point(at)}" for sign, at in bounds if at is not None]
        return " AND ".join(tests) or f"{self.sql} = {self.sql}"

    def _point(self, at: float) -> str:
        number = self.dialect.literal(float(at))
        return f"{number} /* {to_moment(at)} */" if self.column.kind == "date" and at != ANY_VALUE else number
