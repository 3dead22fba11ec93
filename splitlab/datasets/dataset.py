"""A prepared table with its target, its columns' roles and its split: what models learn from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from msgspec import structs

from engine.arrays import Array
from engine.encoding import Recipe
from engine.inputs import encode_labels, kind_of
from engine.weights import row_weights
from splitlab.datasets.first_release import guess_target
from splitlab.datasets.guessing import longest_text, reason_to_ignore, settled
from splitlab.datasets.orders import categories_in_order
from splitlab.datasets.preparation import Prepared, identifier_reason
from splitlab.datasets.separate_file import has_column, read_test_file
from splitlab.datasets.splitting import mark_test_rows, mark_validation_rows
from splitlab.datasets.target_cuts import as_classes, cut_points
from splitlab.datasets.timeline import timeline
from splitlab.limits import Limits
from splitlab.problems import Problem, counted, listed, quoted
from splitlab.reading import Table
from splitlab.reading.bitmaps import image_side
from splitlab.reading.cells import on_lines
from splitlab.state.workspace import DataSettings, Guesses, Role, Split

_NOT_INPUTS = ("ignored", "weight")


class TooManyClasses(Problem):
    def __init__(self, target: pd.Series, n_classes: int, limits: Limits) -> None:
        self.can_be_cut = kind_of(target) == "number"
        remedy = "Cut it into a few classes, or choose another target" if self.can_be_cut else "Choose another target"
        super().__init__(
            f"The target {quoted(target.name)} has {n_classes:,} different values, and the limit is"
            f" {limits.classes:,} classes. {remedy}."
        )


@dataclass(frozen=True)
class Rows:
    """Features `X` and labels `y`, indexed by line of the file. `labels` index the dataset's classes."""

    X: pd.DataFrame
    y: pd.Series
    labels: Array
    weights: Array | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Array) -> "Rows":
        weights = None if self.weights is None else self.weights[rows]
        return Rows(self.X.iloc[rows], self.y.iloc[rows], self.labels[rows], weights)

    @property
    def row_weights(self) -> Array:
        return np.ones(len(self), np.intp) if self.weights is None else self.weights

    def class_counts(self, n_classes: int) -> Array:
        """By the rows' weights."""
        counts = np.bincount(self.labels, self.weights, n_classes)
        return counts if self.weights is None else counts.astype(self.weights.dtype)

    def table(self) -> pd.DataFrame:
        return pd.concat([self.y, self.X], axis=1)


@dataclass(frozen=True)
class Dataset:
    """`reasons` says why a column starts as ignored. `groups` is set if identical training rows stay together."""

    target: str
    classes: Array
    roles: dict[str, Role]
    reasons: dict[str, str]
    recipes: dict[str, Recipe]
    train: Rows
    validation: Rows
    test: Rows
    groups: Array | None
    notes: list[str]
    split_text: str
    is_guess: bool = False
    """Whether the target is a guess that nobody has confirmed."""
    target_cuts: tuple[float, ...] = ()
    times: Array | None = None
    """With a split by time, the training rows' ranks in it."""

    @property
    def features(self) -> list[str]:
        return [name for name, role in self.roles.items() if role not in _NOT_INPUTS]

    @property
    def weight_column(self) -> str | None:
        return _weight_column(self.roles)

    @property
    def numeric(self) -> list[str]:
        return [name for name, role in self.roles.items() if role in ("number", "date")]

    @property
    def trained_classes(self) -> Array:
        return self.classes[np.bincount(self.train.labels, minlength=len(self.classes)) > 0]

    @property
    def trained_counts(self) -> Array:
        """The training rows of each of `trained_classes`."""
        counts = self.train.class_counts(len(self.classes))
        return counts[counts > 0]

    @property
    def parts(self) -> dict[str, Rows]:
        return {"training": self.train, "validation": self.validation, "test": self.test}

    @property
    def sizes_text(self) -> str:
        return ", ".join(f"{len(rows):,} {part}" for part, rows in self.parts.items() if len(rows) or part == "test")

    @property
    def n_others(self) -> int:
        """The fewest training rows that are left when one is left out, with its group."""
        return len(self.train) - (1 if self.groups is None else int(np.bincount(self.groups).max()))

    @property
    def image_side(self) -> int | None:
        return image_side(self.features) if self.numeric == self.features else None


def default_split(table: Table) -> Split:
    return Split("file" if table.is_test is not None else "all" if len(table.frame) < 30 else "stratified")


def fingerprints(X: pd.DataFrame) -> Array:
    """A 64-bit hash of each row, which identical rows share."""
    comparable = X.astype({name: float for name, dtype in X.dtypes.items() if dtype.kind in "iu"})
    return pd.util.hash_pandas_object(comparable, index=False).to_numpy()


def build_dataset(
    table: Table, prepared: Prepared, settings: DataSettings, limits: Limits, test_file: bytes | None = None
) -> Dataset:
    frame, split = prepared.frame, settings.split
    if frame.shape[1] < 2:
        raise Problem(
            "The table has one column, and needs a class and something to predict it from. Check the separator."
        )
    settings = settled(table, prepared, settings, limits)
    target = settings.target if settings.target in frame else guess_target(frame)
    assert target is not None
    notes: list[str] = []
    roles, reasons = _roles(table, prepared, target, settings, limits)
    cuts = cut_points(settings, prepared.raw_name(target)) if kind_of(frame[target]) == "number" else ()
    features = [name for name, role in roles.items() if role not in _NOT_INPUTS]
    if (weight := _weight_column(roles)) is not None:
        frame, notes = _weighed_rows(frame, weight)
    from_file = None if table.is_test is None else table.is_test[table.lines.searchsorted(frame.index)]
    if test_file is not None:
        options = structs.replace(settings.source.options, encoding=table.detected.encoding)
        has_weights = weight is not None and has_column(test_file, (weight, prepared.raw_name(weight)), limits)
        wanted = [name for name in frame if name in (target, *features) or (name == weight and has_weights)]
        recipes = _recipes(prepared, wanted, target)
        extra, test_notes = read_test_file(test_file, frame[wanted], target, recipes, options, limits)
        if weight is not None:
            extra, weight_notes = _weighed_rows(extra if has_weights else extra.assign(**{weight: 1}), weight)
            if not has_weights:
                weight_notes = [f"It has no column {quoted(weight)}, so each of its rows counts once."]
            test_notes += [f"Test file: {note}" for note in weight_notes]
        frame = frame[list(extra)]
        notes += test_notes
        if not (extra[target].notna() if cuts else extra[target].isin(frame[target].dropna())).any():
            found, known = (listed(map(quoted, part[target].dropna().unique())) for part in (extra, frame))
            raise Problem(
                f"The test file's labels ({found}) are none of the training classes ({known}). Make them match."
            )
        if (blank := extra[target].isna()).any():
            notes.append(f"Test file: {_set_aside(extra.index[blank])}")
            extra = extra[~blank]
        from_file = np.arange(len(frame) + len(extra)) >= len(frame)
        frame = pd.concat([frame, extra])

    labelled = frame[target].notna().to_numpy()
    if not labelled.all():
        notes.append(_set_aside(frame.index[~labelled]))
        frame, from_file = frame[labelled], None if from_file is None else from_file[labelled]
    y = as_classes(frame[target], cuts) if cuts else _as_labels(frame[target])
    if len(y) < 2:
        raise Problem(
            f"The table has {counted(len(y), 'row')} with a label, too few to learn from. Add rows, or undo a filter."
        )
    if y.nunique() > limits.classes:
        raise TooManyClasses(frame[target], y.nunique(), limits)
    if longest_text(y) > limits.class_characters:
        raise Problem(
            f"The target {quoted(target)} has a value of over {limits.class_characters:,} characters, too long for a"
            " class. Choose another target, or shorten it."
        )
    classes, labels = encode_labels(y)
    if len(classes) < 2 and cuts:
        raise Problem(f"Every value of {quoted(target)} is {classes[0]}. Cut it at a point within its range.")
    if len(classes) < 2:
        raise Problem(
            f"The target {quoted(target)} has only one class, {quoted(classes[0])}. Choose another target, or add rows."
        )
    if not features:
        why = listed((f"{quoted(name)}: {reason}" for name, reason in reasons.items()), 3)
        raise Problem(f"No column is left to learn from. {why} Keep at least one column whose values vary.")

    rows = Rows(frame[features], y, labels, None if weight is None else row_weights(frame[weight], len(y)))
    groups = np.unique(fingerprints(rows.X), return_inverse=True)[1] if split.method == "grouped" else None
    if split.method == "time":
        line = timeline(frame, prepared, settings, target)
        is_test, split_text, times = line.is_test, line.text, line.times
        notes += line.notes
    else:
        (is_test, split_text), times = mark_test_rows(split, labels, groups, from_file), None
    validates = mark_validation_rows(split, is_test, labels, groups, times)
    trains = ~is_test & ~validates
    if any(len(np.unique(key[trains])) < 2 for key in (groups, times) if key is not None) or trains.sum() < 2:
        raise Problem("This split leaves fewer than two different rows for training. Train on more of the rows.")
    train, validation, test = (rows.take(np.flatnonzero(part)) for part in (trains, validates, is_test))
    if len(unseen := np.setdiff1d(labels[~trains], train.labels)):
        notes.append(
            f"No training row has the class {listed(map(quoted, classes[unseen]))}, so no model can predict it."
        )
    recipes = _recipes(prepared, features, target)
    for name, order in settings.orders:
        if order and roles.get(name) == "category":
            recipes[name] = replace(recipes.get(name, Recipe()), order=categories_in_order(prepared, name, order))
    return Dataset(
        target,
        classes,
        roles,
        reasons,
        recipes,
        train,
        validation,
        test,
        None if groups is None else groups[trains],
        notes,
        split_text,
        settings.guesses is not None and settings.guesses.target == prepared.raw_name(target),
        cuts,
        times=None if times is None else times[trains],
    )


def _recipes(prepared: Prepared, features: list[str], target: str) -> dict[str, Recipe]:
    """Unless the file is just the features and then the class, a file without a header needs their places too."""
    names, recipes = list(prepared.frame), {name: prepared.recipes.get(name, Recipe()) for name in features}
    if names != [*features, target]:
        places = {name: place for place, name in enumerate(names)}
        recipes = {name: replace(r, file_width=len(names), position=places[name]) for name, r in recipes.items()}
    own = prepared.recipes.get(target, Recipe())
    recipes[target] = Recipe(own.source, own.merges)
    return {name: recipe for name, recipe in recipes.items() if recipe != Recipe()}


def _weight_column(roles: dict[str, Role]) -> str | None:
    return next((name for name, role in roles.items() if role == "weight"), None)


def _weighed_rows(frame: pd.DataFrame, name: str) -> tuple[pd.DataFrame, list[str]]:
    """A row of weight 0 is no row."""
    weights = frame[name]
    unfit = ~(weights >= 0) if kind_of(weights) == "number" else np.ones(len(frame), bool)
    if unfit.any():
        raise Problem(
            f"The weight {quoted(name)} needs a number of at least 0 in every row, and has none on"
            f" {on_lines(frame.index[unfit])}. Mend or filter those rows, or give the column another role."
        )
    if (weights > 0).all():
        return frame, []
    lines = frame.index[weights == 0]
    return frame[weights > 0], [f"Set aside {counted(len(lines), 'row')} of weight 0, on {on_lines(lines)}."]


def _set_aside(lines: pd.Index) -> str:
    return f"Set aside {counted(len(lines), 'row')} without a label, on {on_lines(lines)}."


def _as_labels(column: pd.Series) -> pd.Series:
    if kind_of(column) == "date":
        return column.astype("str")
    whole = column.dtype.kind == "f" and (column % 1 == 0).all() and column.abs().max() < 1e15
    # As objects, fractions are classes to the engine, however many they are. The pages warn of that.
    return column.astype(np.int64) if whole else column.astype(object) if column.dtype.kind == "f" else column


def _guessed_reason(table: Table, prepared: Prepared, name: str, guesses: Guesses | None) -> str | None:
    if guesses is None:
        return prepared.identifiers.get(name) or identifier_reason(prepared.frame[name])
    if (raw := prepared.raw_name(name)) == guesses.weight:
        return "It holds the file's row weights."
    if raw not in guesses.ignored:
        return None
    return reason_to_ignore(table, raw) or "It looked like an identifier when the table was opened."


def _roles(
    table: Table, prepared: Prepared, target: str, settings: DataSettings, limits: Limits
) -> tuple[dict[str, Role], dict[str, str]]:
    roles: dict[str, Role] = {}
    reasons, frame, chosen = {}, prepared.frame, dict(settings.roles)
    pixels = image_side([name for name in frame if name != target]) is not None
    for name, column in frame.items():
        if name == target:
            continue
        declared = settings.guesses is not None and settings.guesses.weight == prepared.raw_name(name)
        if chosen.get(name) == "weight" or (declared and name not in chosen and "weight" not in chosen.values()):
            roles[name] = "weight"
            continue
        kind, reason = kind_of(column), None
        if not pixels:
            distinct = (
                column.nunique() if kind == "category" else int(column.notna().any()) + int(column.min() < column.max())
            )
            identifier = _guessed_reason(table, prepared, name, settings.guesses)
            if distinct < 2:
                reason = "It has only one value." if distinct else "It is always missing."
            elif distinct > limits.categories:
                reason = identifier or f"It has more than {limits.categories:,} categories."
                if chosen.get(name) == "category":
                    limits.check("categories", distinct, f"The column {quoted(name)}")
            else:
                reason = identifier
        if reason:
            reasons[name] = reason
        roles[name] = "ignored" if chosen.get(name, "ignored" if reason else kind) == "ignored" else kind
    return roles, reasons
