"""A condition as a test of its column's cleaned value. The test is NULL where the value is."""

from dataclasses import dataclass

from engine.encoding import Column, to_moment
from engine.export.sql.dialects import Dialect
from engine.tree.paths import Condition


@dataclass(frozen=True)
class Value:
    """`sql` refers to the cleaned value of `column`."""

    column: Column
    sql: str
    dialect: Dialect

    def meets(self, condition: Condition) -> str:
        if isinstance(condition.equals, str):
            return f"{self.dialect.exactly(self.sql)} = {self.dialect.literal(condition.equals)}"
        bounds = (("=", condition.equals), (">", condition.above), ("<=", condition.up_to))
        tests = [f"{self.sql} {sign} {self._point(at)}" for sign, at in bounds if at is not None]
        return " AND ".join(tests) or f"{self.sql} = {self.sql}"

    def _point(self, at: float) -> str:
        number = self.dialect.literal(float(at))
        return f"{number} /* {to_moment(at)} */" if self.column.kind == "date" else number
