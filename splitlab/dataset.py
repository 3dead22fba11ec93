"""A prepared table with its target, its columns' roles and its split: what models learn from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from msgspec.structs import replace

from engine.arrays import Array
from engine.encoding import Recipe
from engine.evaluation.splits import hold_out
from engine.inputs import encode_labels, kind_of
from splitlab.limits import Limits
from splitlab.preparation import Prepared, identifier_reason, prepare
from splitlab.problems import Problem, counted, listed, quoted
from splitlab.reading import Note, ReadOptions, Table, read_bytes
from splitlab.reading.bitmaps import image_side
from splitlab.workspace import DataSettings, Merge, Rename, Role, Split

_TARGET_NAMES = ("class", "target", "label", "outcome", "species", "y")


@dataclass(frozen=True)
class Rows:
    """Features `X` and labels `y`, indexed by line of the file. `labels` index the dataset's classes."""

    X: pd.DataFrame
    y: pd.Series
    labels: Array

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Array) -> "Rows":
        return Rows(self.X.iloc[rows], self.y.iloc[rows], self.labels[rows])

    def table(self) -> pd.DataFrame:
        return pd.concat([self.y, self.X], axis=1)


@dataclass(frozen=True)
class Dataset:
    """`reasons` says why a column starts as ignored. `groups` is set when identical training rows must stay together."""

    target: str
    classes: Array
    roles: dict[str, Role]
    reasons: dict[str, str]
    recipes: dict[str, Recipe]
    train: Rows
    test: Rows
    groups: Array | None
    notes: list[str]
    split_text: str

    @property
    def features(self) -> list[str]:
        return [name for name, role in self.roles.items() if role != "ignored"]

    @property
    def numeric(self) -> list[str]:
        return [name for name, role in self.roles.items() if role in ("number", "date")]

    @property
    def image_side(self) -> int | None:
        return image_side(self.features) if self.numeric == self.features else None


def guess_target(frame: pd.DataFrame) -> str:
    """A column with a target's usual name; else the last, unless the first is clearly more like a class."""
    names = list(frame.columns)

    def likeness(name: str) -> int:
        distinct, rows = frame[name].nunique(), len(frame)
        if kind_of(frame[name]) == "category":
            return 2 * (distinct <= max(rows / 2, 4))
        if kind_of(frame[name]) == "date" or distinct < 2 or (frame[name].dropna() % 1 != 0).any():
            return 0
        return 2 if distinct <= min(10, max(rows / 2, 2)) else int(distinct <= min(30, rows / 4))

    named = [name for name in reversed(names) if name.casefold() in _TARGET_NAMES and likeness(name)]
    if named or likeness(names[-1]) or likeness(names[0]):
        return named[0] if named else max(names[-1], names[0], key=likeness)
    return max(reversed(names), key=likeness)


def default_split(table: Table) -> Split:
    return Split("file" if table.is_test is not None else "all" if len(table.frame) < 30 else "stratified")


def fingerprints(X: pd.DataFrame) -> Array:
    """A 64-bit hash of each row, which identical rows share."""
    comparable = X.astype({name: float for name, dtype in X.dtypes.items() if dtype.kind in "iu"})
    return pd.util.hash_pandas_object(comparable, index=False).to_numpy()


def read_test_file(data: bytes, table: Table, options: ReadOptions, limits: Limits) -> Table:
    """Read a separate test file with the training table's types and spellings."""
    kinds = tuple((name, kind_of(table.frame[name])) for name in table.frame)
    orders = {recipe.date_format.startswith("%d") for recipe in table.recipes.values() if recipe.date_format}
    options = replace(
        options,
        kinds=kinds,
        merge_case=tuple((name, False) for name in table.frame),
        day_first=any(orders) if orders else None,
    )
    test = read_bytes(data, options, limits)
    test.frame.rename(
        columns={
            other: name
            for name in table.frame
            for other in test.frame
            if name not in test.frame and other.casefold() == name.casefold()
        },
        inplace=True,
    )
    for name in test.frame.columns.intersection([name for name, kind in kinds if kind == "category"]):
        known = pd.Series(table.frame[name].dropna().unique())
        spelling = dict(zip(known.str.casefold(), known, strict=True)) if known.str.casefold().is_unique else {}
        test.frame[name] = test.frame[name].str.casefold().map(spelling).fillna(test.frame[name]).astype("str")
    test.notes[:] = [Note(f"Test file: {note.text}") for note in test.notes if note.offer != "merge_case"]
    return test


def build_dataset(
    table: Table, prepared: Prepared, settings: DataSettings, limits: Limits, test_table: Table | None = None
) -> Dataset:
    frame, split = prepared.frame, settings.split
    if frame.shape[1] < 2:
        raise Problem(
            "The table has one column, and needs a class and something to predict it from. Check the separator."
        )
    target = settings.target if settings.target in frame else guess_target(frame)
    assert target is not None
    notes = []
    roles, reasons = _roles(frame, target, dict(settings.roles), limits)
    features = [name for name, role in roles.items() if role != "ignored"]
    from_file = None if table.is_test is None else table.is_test[table.lines.searchsorted(frame.index)]
    if test_table is not None:
        needed = [prepared.raw_name(name) for name in (*features, target)]
        if lacking := [name for name in needed if name not in test_table.frame]:
            raise Problem(f"The test file lacks {listed(map(quoted, lacking))}. Add or rename those columns.")
        # Renames and merges say what a value means, so they hold for the test file; filters and edits do not.
        whole = Table(
            **vars(test_table)
            | {
                "frame": test_table.frame.reindex(columns=table.frame.columns).astype(
                    {n: t for n, t in table.frame.dtypes.items() if t == "str"}
                )
            }
        )
        extra = prepare(whole, [step for step in settings.steps if isinstance(step, Rename | Merge)]).frame
        from_file = np.arange(len(frame) + len(extra)) >= len(frame)
        frame = pd.concat([frame[[*features, target]], extra[[*features, target]]])
        notes += [note.text for note in test_table.notes]

    labelled = frame[target].notna().to_numpy()
    if not labelled.all():
        notes.append(
            f"Set aside {counted(int((~labelled).sum()), 'row')} without a label, on line {listed(frame.index[~labelled])}."
        )
        frame, from_file = frame[labelled], None if from_file is None else from_file[labelled]
    y = _as_labels(frame[target])
    if len(y) < 2:
        raise Problem(
            f"The table has {counted(len(y), 'row')} with a label, too few to learn from. Add rows, or undo a filter."
        )
    limits.check("classes", y.nunique(), f"The target {quoted(target)}, which may be a quantity or an identifier,")
    classes, labels = encode_labels(y)
    if len(classes) < 2:
        raise Problem(
            f"The target {quoted(target)} has only one class, {quoted(classes[0])}. Choose another target, or add rows."
        )
    if not features:
        why = listed((f"{quoted(name)}: {reason}" for name, reason in reasons.items()), 3)
        raise Problem(f"No column is left to learn from. {why} Keep at least one column whose values vary.")

    rows = Rows(frame[features], y, labels)
    groups = np.unique(fingerprints(rows.X), return_inverse=True)[1] if split.method == "grouped" else None
    is_test, split_text = _test_rows(split, labels, groups, from_file)
    if np.count_nonzero(~is_test) < 2:
        raise Problem("This split leaves fewer than two rows for training. Train on more of the rows.")
    train, test = rows.take(np.flatnonzero(~is_test)), rows.take(np.flatnonzero(is_test))
    recipes = {name: recipe for name, recipe in prepared.recipes.items() if name in rows.X}
    return Dataset(
        target,
        classes,
        roles,
        reasons,
        recipes,
        train,
        test,
        None if groups is None else groups[~is_test],
        notes,
        split_text,
    )


def _as_labels(column: pd.Series) -> pd.Series:
    if kind_of(column) == "date":
        return column.astype("str")
    whole = column.dtype.kind == "f" and (column % 1 == 0).all() and column.abs().max() < 1e15
    return column.astype(np.int64) if whole else column


def _roles(
    frame: pd.DataFrame, target: str, chosen: dict[str, Role], limits: Limits
) -> tuple[dict[str, Role], dict[str, str]]:
    roles: dict[str, Role] = {}
    reasons = {}
    pixels = image_side([name for name in frame if name != target]) is not None
    for name, column in frame.items():
        if name == target:
            continue
        kind, reason = kind_of(column), None
        if not pixels:
            distinct = (
                column.nunique() if kind == "category" else int(column.notna().any()) + int(column.min() < column.max())
            )
            if distinct < 2:
                reason = "It has only one value." if distinct else "It is always missing."
            elif distinct > limits.categories:
                reason = identifier_reason(column) or f"It has more than {limits.categories:,} categories."
                if chosen.get(name) == "category":
                    limits.check("categories", distinct, f"The column {quoted(name)}")
            else:
                reason = identifier_reason(column)
        if reason:
            reasons[name] = reason
        roles[name] = "ignored" if chosen.get(name, "ignored" if reason else kind) == "ignored" else kind
    return roles, reasons


def _test_rows(split: Split, labels: Array, groups: Array | None, from_file: Array | None) -> tuple[Array, str]:
    share = split.train_percent / 100
    if split.method == "file" and from_file is not None:
        return from_file, "Test rows from a separate file" if split.test_file else "The zip's train and test folders"
    if split.method == "first":
        return np.arange(len(labels)) >= round(len(labels) * share), f"The first {share:.0%} for training"
    if split.method in ("stratified", "grouped"):
        together = ", identical rows together" if groups is not None else ""
        return hold_out(
            labels, 1 - share, split.seed, groups
        ), f"Random {share:.0%} for training (seed {split.seed}{together})"
    return np.zeros(len(labels), bool), "All rows for training"
