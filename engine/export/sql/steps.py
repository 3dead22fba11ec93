"""Named values that build on each other, so that no expression is written or worked out twice."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.export.sql.dialects import Dialect, Field

# SQLite's parser gives up on calls that nest about 25 deep.
_REPLACEMENTS_AT_ONCE = 9


@dataclass
class Steps:
    """One column's way from its cell to its value. Each step stands in the next of the `stages`, which columns share.

    Each method takes SQL, and returns the SQL that refers to its result.
    """

    dialect: Dialect
    stages: list[list[Field]]
    name: str
    taken: int = 0
    names: list[str] = field(default_factory=list)

    def several(self, *expressions: str, numbers: bool = False, last: bool = False) -> list[str]:
        if self.taken == len(self.stages):
            self.stages.append([])
        references = []
        for expression in expressions:
            self.names.append(name := self.name if last else f"{self.name}_step{len(self.names) + 1}")
            self.stages[self.taken].append(Field(name, expression, numbers))
            references.append(self.dialect.reference(self.taken, name))
        self.taken += 1
        return references

    def text(self, expression: str, *, last: bool = False) -> str:
        return self.several(expression, last=last)[0]

    def number(self, expression: str, *, last: bool = False) -> str:
        return self.several(expression, numbers=True, last=last)[0]

    def replaced(self, text: str, replacements: Mapping[str, str]) -> str:
        pairs = list(replacements.items())
        size = max(len(pairs), 1) if self.dialect.has_translate else _REPLACEMENTS_AT_ONCE
        for start in range(0, len(pairs), size):
            text = self.text(self.dialect.replace(text, dict(pairs[start : start + size])))
        return text
