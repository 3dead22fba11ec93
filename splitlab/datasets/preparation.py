"""Steps that prepare a table. Each makes a new frame; the upload is never changed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from engine.arrays import Array
from engine.cells import number_readings
from engine.encoding import Column, Recipe, encode_column, fit_and_encode, to_moment
from engine.evaluation.columns import is_row_counter
from engine.inputs import as_inputs, factorise, kind_of
from engine.wording import show_value
from splitlab.datasets.target_cuts import class_names
from splitlab.problems import Problem, counted, listed, quoted
from splitlab.reading import Table
from splitlab.reading.typed_values import parse_cell, parse_point, with_own_mark
from splitlab.state.workspace import CutTarget, DropRepeats, Filter, Merge, Rename, SetCells, Step

_DAY = 86_400


@dataclass(frozen=True)
class Prepared:
    """`frame` is indexed by each row's line in the file. `reports` says what each step did.

    `identifiers` has the columns that named rows before some step, with the reason: dropping rows can hide that.
    """

    frame: pd.DataFrame
    recipes: dict[str, Recipe]
    reports: list[str] = field(default_factory=list)
    identifiers: dict[str, str] = field(default_factory=dict)

    def raw_name(self, name: str) -> str:
        return self.recipes.get(name, Recipe()).source or name

    def column(self, name: str) -> Column:
        """How this column reads its cells."""
        return fit_and_encode(as_inputs(self.frame[[name]]), self.recipes)[0][0]


def prepare(table: Table, steps: Sequence[Step]) -> Prepared:
    prepared = Prepared(table.frame.set_axis(pd.Index(table.lines, name="line")), table.recipes)
    for step in steps:
        if isinstance(step, CutTarget):  # It is applied with the target, to a test file's rows too.
            report = f"Cut {quoted(step.column)} into the classes {listed(class_names(sorted(set(step.points))), 10)}"
            prepared = replace(prepared, reports=[*prepared.reports, report])
            continue
        frame, recipes = prepared.frame, dict(prepared.recipes)
        named = [name for _, name, _ in step.changes] if isinstance(step, SetCells) else [getattr(step, "column", None)]
        if absent := [name for name in named if name is not None and name not in frame]:
            raise Problem(f"A preparation step needs the column {quoted(absent[0])}. Undo that step first.")
        identifiers = {name: why for name in frame if (why := identifier_reason(frame[name]))} | prepared.identifiers
        match step:
            case DropRepeats():
                aside = identifiers if step.aside is None else [n for n in frame if prepared.raw_name(n) in step.aside]
                frame = frame[~frame.drop(columns=list(aside)).duplicated().reindex(frame.index, fill_value=False)]
                report = f"Dropped {counted(len(prepared.frame) - len(frame), 'repeated row')}"
            case Filter():
                column = prepared.column(step.column)
                frame = frame[_passes(frame[step.column], column, step)]
                rule = _rule(column, step)
                report = f"Kept rows where {rule}: dropped {counted(len(prepared.frame) - len(frame), 'row')}"
            case Rename():
                source = prepared.raw_name(step.column)
                if not step.to.strip() or step.to in frame or (step.to in table.frame and step.to != source):
                    raise Problem(
                        f"The name {quoted(step.to)} is empty, or is or was another column's. Choose another."
                    )
                frame = frame.rename(columns={step.column: step.to})
                recipes[step.to] = replace(recipes.pop(step.column, Recipe()), source=source)
                identifiers = {step.to if name == step.column else name: why for name, why in identifiers.items()}
                report = f"Renamed {quoted(step.column)} to {quoted(step.to)}: no row changed"
            case Merge():
                touched = frame[step.column].isin(step.values) & (frame[step.column] != step.into)
                recipes[step.column] = _merged(recipes.get(step.column, Recipe()), frame[step.column], step)
                frame = frame.copy(deep=False)
                frame[step.column] = frame[step.column].mask(touched, step.into)
                merged = f"{listed(map(quoted, step.values))} into {quoted(step.into)}"
                report = f"Merged {merged} in {quoted(step.column)}: changed {counted(int(touched.sum()), 'row')}"
            case SetCells():
                frame = _with_cells(prepared, step)
                n_rows = len({line for line, _, _ in step.changes})
                report = f"Set {listed(_edits(prepared, step), 3)}: changed {counted(n_rows, 'row')}"
        prepared = Prepared(frame, recipes, [*prepared.reports, report], identifiers)
    return prepared


def identifier_reason(column: pd.Series) -> str | None:
    """Why a column names rows and does not describe them. Uniqueness alone never rules out numbers."""
    if kind_of(column) == "number":
        return "It only counts the rows." if is_row_counter(column.to_numpy(float)) else None
    if kind_of(column) == "category" and (known := column.count()) > 4 and (distinct := column.nunique()) > 0.9 * known:
        return f"It looks like an identifier: {distinct:,} different values in {known:,} rows."
    return None


def as_meant(prepared: Prepared, step: Step) -> Step:
    """Read what was typed as its column reads a cell, and keep it in a form that no later option can change."""

    def plain(name: str, text: str) -> str:
        column = prepared.column(name)
        if isinstance(step, SetCells) and text.strip() in ("", "?", *column.recipe.missing):
            return ""
        if column.kind == "category":
            return _typed_category(column, text.strip())
        value = parse_cell(column, text) if isinstance(step, SetCells) else parse_point(column, text)
        if column.kind == "date" and ":" in text:
            return to_moment(value).isoformat(sep=" ")
        return "" if np.isnan(value) else show_value(column, value)

    if isinstance(step, Filter) and step.column in prepared.frame:
        step = Filter(step.column, step.comparison, tuple(plain(step.column, text) for text in step.values))
        column = prepared.column(step.column)
        if not _passes(prepared.frame[step.column], column, step).any():
            raise Problem(f"That filter would leave no rows: there is none where {_rule(column, step)}.")
        return step
    if isinstance(step, SetCells) and all(name in prepared.frame for _, name, _ in step.changes):
        return SetCells(tuple((line, name, text and plain(name, text)) for line, name, text in step.changes))
    return step


def _typed_category(column: Column, text: str) -> str:
    """Numbers with decimal commas that were made categories are spelled plainly, and so is a new one."""
    if column.recipe.decimal_comma and np.isnan(column.read(text)):
        with suppress(Problem):
            return show_value(number := replace(column, kind="number"), parse_point(number, text))
    return _categories(column, [text])[0]


def _rule(column: Column, step: Filter) -> str:
    values = listed(with_own_mark(column, text) for text in step.values)
    return f"{quoted(step.column)} {step.comparison} {values}".strip()


def _edits(prepared: Prepared, step: SetCells) -> Iterator[str]:
    columns = {name: prepared.column(name) for name in {name for _, name, _ in step.changes}}
    for line, name, text in step.changes:
        yield f"{quoted(name)} on line {line} to {quoted(with_own_mark(columns[name], text)) if text else 'missing'}"


def _passes(values: pd.Series, column: Column, step: Filter) -> Array:
    if step.comparison == "is not missing":
        return values.notna().to_numpy()
    if not step.values:
        raise Problem("The filter needs a value to compare with.")
    by_order = step.comparison in ("is at most", "is at least")
    if column.kind == "category" and not by_order:
        return values.isin(_categories(column, step.values)).to_numpy() == (step.comparison == "is one of")
    if column.kind == "category":
        # The column was made a category after this filter was set, and its values still compare as they did.
        column = replace(column, kind="date" if number_readings(step.values[0])[0] is None else "number")
        codes, texts = factorise(values)
        numbers = np.array([*(_or_missing(column, text) for text in texts), np.nan])[codes]
    else:
        numbers = encode_column(column, values)
    passes = np.zeros(len(numbers), bool)
    for text in step.values[:1] if by_order else step.values:
        low = parse_point(Column(column.name, column.kind), text)
        # A date without a time is that whole day.
        within = numbers < low + _DAY if column.kind == "date" and ":" not in text else numbers <= low
        passes |= (within | (step.comparison == "is at least")) & ((numbers >= low) | (step.comparison == "is at most"))
    return ~passes if step.comparison == "is not one of" else passes


def _categories(column: Column, texts: Sequence[str]) -> list[str]:
    """The categories that these texts name; 5.0, typed while the column was a number, names 5."""
    return [text if np.isnan(code := column.read(text)) else column.categories[int(code)] for text in texts]


def _or_missing(column: Column, text: str) -> float:
    with suppress(ValueError):
        return column.read(text) if column.kind == "date" else replace(column, recipe=Recipe()).read(text)
    return np.nan


def _merged(recipe: Recipe, column: pd.Series, step: Merge) -> Recipe:
    if kind_of(column) != "category" or not step.into.strip() or not step.values:
        raise Problem("A merge needs categories of a text column, and a name for the result.")
    # Raw and prepared rows both pass through the merges, so a result must not be merged onward.
    if step.into in recipe.merges and recipe.merges[step.into] not in step.values:
        raise Problem(f"{quoted(step.into)} was already merged into another category. Choose another name.")
    merges = {raw: step.into if to in step.values else to for raw, to in recipe.merges.items()}
    merges |= dict.fromkeys(step.values, step.into)
    return replace(recipe, merges={raw: to for raw, to in merges.items() if raw != to})


def _cell(column: Column, text: str) -> object:
    if column.kind == "category":
        return text
    value = parse_point(Column(column.name, column.kind), text)
    return to_moment(value) if column.kind == "date" else value


def _with_cells(prepared: Prepared, step: SetCells) -> pd.DataFrame:
    frame = prepared.frame.copy(deep=False)
    for line, name, text in step.changes:
        if line in frame.index:
            column = frame[name].astype(float) if kind_of(frame[name]) == "number" else frame[name].copy()
            column.loc[line] = _cell(prepared.column(name), text) if text else None
            frame[name] = (
                column.astype(np.int64)
                if column.dtype == float and (column % 1 == 0).all() and column.abs().max() < 1e15
                else column
            )
    return frame
