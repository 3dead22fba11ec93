"""Steps that prepare a table. Each makes a new frame; the upload is never changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from engine.encoding import Recipe, to_moment, to_seconds
from engine.evaluation.columns import is_row_counter
from engine.inputs import kind_of
from splitlab.problems import Problem, counted, listed, quoted
from splitlab.reading import Table
from splitlab.workspace import DropRepeats, Filter, Merge, Rename, SetCells, Step


@dataclass(frozen=True)
class Prepared:
    """`frame` is indexed by each row's line in the file. `reports` says what each step did."""

    frame: pd.DataFrame
    recipes: dict[str, Recipe]
    reports: list[str] = field(default_factory=list)

    def raw_name(self, name: str) -> str:
        return self.recipes.get(name, Recipe()).source or name


def prepare(table: Table, steps: Sequence[Step]) -> Prepared:
    prepared = Prepared(table.frame.set_axis(pd.Index(table.lines, name="line")), table.recipes)
    for step in steps:
        frame, recipes = prepared.frame, dict(prepared.recipes)
        named = [name for _, name, _ in step.changes] if isinstance(step, SetCells) else [getattr(step, "column", None)]
        if absent := [name for name in named if name is not None and name not in frame]:
            raise Problem(f"A preparation step needs the column {quoted(absent[0])}. Undo that step first.")
        match step:
            case DropRepeats():
                frame = frame[
                    ~frame.drop(columns=identifier_columns(frame)).duplicated().reindex(frame.index, fill_value=False)
                ]
                report = f"Dropped {counted(len(prepared.frame) - len(frame), 'repeated row')}"
            case Filter():
                frame = frame[_passes(frame[step.column], step)]
                rule = f"{quoted(step.column)} {step.comparison} {listed(step.values)}".strip()
                report = f"Kept rows where {rule}: dropped {counted(len(prepared.frame) - len(frame), 'row')}"
            case Rename():
                source = prepared.raw_name(step.column)
                if not step.to.strip() or step.to in frame or (step.to in table.frame and step.to != source):
                    raise Problem(
                        f"The name {quoted(step.to)} is empty, or is or was another column's. Choose another."
                    )
                frame = frame.rename(columns={step.column: step.to})
                recipes[step.to] = replace(recipes.pop(step.column, Recipe()), source=source)
                report = f"Renamed {quoted(step.column)} to {quoted(step.to)}: no row changed"
            case Merge():
                touched = frame[step.column].isin(step.values) & (frame[step.column] != step.into)
                recipes[step.column] = _merged(recipes.get(step.column, Recipe()), frame[step.column], step)
                frame = frame.copy(deep=False)
                frame[step.column] = frame[step.column].mask(touched, step.into)
                merged = f"{listed(map(quoted, step.values))} into {quoted(step.into)}"
                report = f"Merged {merged} in {quoted(step.column)}: changed {counted(int(touched.sum()), 'row')}"
            case SetCells():
                frame = _with_cells(frame, step)
                n_rows = len({line for line, _, _ in step.changes})
                report = f"Edited {counted(len(step.changes), 'cell')} in {counted(n_rows, 'row')}"
        prepared = Prepared(frame, recipes, [*prepared.reports, report])
    return prepared


def identifier_reason(column: pd.Series) -> str | None:
    """Why a column names rows and does not describe them. Uniqueness alone never rules out numbers."""
    if kind_of(column) == "number":
        return "It only counts the rows." if is_row_counter(column.to_numpy(float)) else None
    if kind_of(column) == "category" and (known := column.count()) > 4 and (distinct := column.nunique()) > 0.9 * known:
        return f"It looks like an identifier: {distinct:,} different values in {known:,} rows."
    return None


def identifier_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame if identifier_reason(frame[name])]


def typed_value(column: pd.Series, text: str) -> object:
    """Text typed by the user, as a value of this column."""
    kind = kind_of(column)
    try:
        value = text if kind == "category" else float(text) if kind == "number" else to_moment(to_seconds(text))
    except (ValueError, OverflowError):
        value = np.inf
    if value in (np.inf, -np.inf):
        raise Problem(
            f"{quoted(column.name)} needs {'a number' if kind == 'number' else 'a date like 2024-12-31'}, not"
            f" {quoted(text)}."
        )
    return value


def _passes(column: pd.Series, step: Filter) -> pd.Series:
    if step.comparison == "is not missing":
        return column.notna()
    values = [typed_value(column, text) for text in step.values]
    if not values:
        raise Problem("The filter needs a value to compare with.")
    if step.comparison in ("is at most", "is at least"):
        return column <= values[0] if step.comparison == "is at most" else column >= values[0]
    return column.isin(values) == (step.comparison == "is one of")


def _merged(recipe: Recipe, column: pd.Series, step: Merge) -> Recipe:
    if kind_of(column) != "category" or not step.into.strip() or not step.values:
        raise Problem("A merge needs categories of a text column, and a name for the result.")
    # Raw and prepared rows both pass through the merges, so a result must not be merged onward.
    if step.into in recipe.merges and recipe.merges[step.into] not in step.values:
        raise Problem(f"{quoted(step.into)} was already merged into another category. Choose another name.")
    merges = {raw: step.into if to in step.values else to for raw, to in recipe.merges.items()}
    merges |= dict.fromkeys(step.values, step.into)
    return replace(recipe, merges={raw: to for raw, to in merges.items() if raw != to})


def _with_cells(frame: pd.DataFrame, step: SetCells) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    for line, name, text in step.changes:
        if line in frame.index:
            column = frame[name].astype(float) if kind_of(frame[name]) == "number" else frame[name].copy()
            column.loc[line] = typed_value(column, text) if text else None
            frame[name] = (
                column.astype(np.int64)
                if column.dtype == float and (column % 1 == 0).all() and column.abs().max() < 1e15
                else column
            )
    return frame
