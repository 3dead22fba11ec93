"""Which column a table is meant to predict, and which only name its rows.

A workspace keeps what was guessed for it, so these rules can change without changing anyone's saved work.
"""

from collections import Counter
from collections.abc import Callable, Collection
from itertools import islice

import numpy as np
import pandas as pd
from msgspec.structs import replace

from engine import C45
from engine.evaluation.splits import sample
from engine.inputs import kind_of
from splitlab.datasets.preparation import Prepared, identifier_reason
from splitlab.datasets.target_cuts import USUAL_CLASSES, check_cuttable, cut_points, equal_counts, with_cut
from splitlab.datasets.usual_names import class_points, quantity_points, says_class, says_identifier
from splitlab.limits import LOCAL, Limits
from splitlab.reading import ReadOptions, Table
from splitlab.reading.bitmaps import image_side
from splitlab.reading.typed_values import parse_points
from splitlab.state.workspace import DataSettings, Guesses

_JUDGED_ROWS = 20_000
_CANDIDATES = 4
_FEW = 10
_TRIED_ROWS, _TRIED_COLUMNS = 1500, 60
_PREDICTABLE = 3.0
_DETECTED = ("encoding", "separator", "header_row", "decimal", "sheet")
_LAST, _FIRST, _AFTER_IDENTIFIER, _BEFORE_IDENTIFIER = 3.0, 1.5, 1.75, 1.0
_QUANTITY, _NO_CLASS = -3.0, -12.0


def _is_whole(column: pd.Series) -> bool:
    return kind_of(column) == "number" and bool((column.dropna() % 1 == 0).all())


def _is_serial(column: pd.Series) -> bool:
    return _is_whole(column) and column.count() > 2 and column.nunique() > 0.9 * column.count()


def reason_to_ignore(table: Table, name: str) -> str | None:
    column = table.frame[name]
    if name in table.declared_ignored:
        return "The file says that it is not an input."
    if reason := identifier_reason(column):
        return reason
    if says_identifier(name) and _is_serial(column):
        return f"It is named like an identifier, and has {column.nunique():,} different values in {len(column):,} rows."
    return None


def is_quantity(column: pd.Series, limits: Limits) -> bool:
    """Whether a column has too many different numbers for each to be a class."""
    if kind_of(column) != "number" or (distinct := column.nunique()) <= _FEW:
        return False
    most = limits.classes if says_class(str(column.name)) else 30
    return not _is_whole(column) or distinct > min(most, column.count() / 4)


def longest_text(column: pd.Series) -> float:
    return column.str.len().max() if column.dtype == "str" else 0


def _merit(name: str, column: pd.Series, limits: Limits, named: float) -> float:
    """How much a column looks like a class, by its values and the points that its name has."""
    distinct, known, kind = column.nunique(), column.count(), kind_of(column)
    blanks = 0 if known == len(column) else 0.5 + 4 * (1 - known / len(column))
    if kind == "date":
        return _NO_CLASS
    if kind == "category":
        if distinct > max(known / 2, 4):
            return _NO_CLASS / 2 + named
        return named - blanks + (2 if distinct == 2 else 1.7 if distinct <= _FEW else 1 if distinct <= 30 else -0.5)
    if is_quantity(column, limits) or distinct > max(known / 2, 2):
        return _QUANTITY - blanks + (max(named, 0) if distinct <= _FEW else quantity_points(name))
    if not _is_whole(column):
        return named - blanks - 1.5
    return named - blanks + (1.8 if distinct == 2 else 1.2 if distinct <= 5 else 0.7 if distinct <= _FEW else -0.8)


def _predictability(frame: pd.DataFrame, name: str) -> float:
    """The part of the commonest class's mistakes that a quick tree avoids, on rows that it has not seen."""
    rows = frame.iloc[sample(len(frame), _TRIED_ROWS)] if len(frame) > _TRIED_ROWS else frame
    rows = rows[rows[name].notna()]
    inputs = [other for other in rows if other != name and not identifier_reason(rows[other])][:_TRIED_COLUMNS]
    labels, held = pd.factorize(rows[name])[0], np.arange(len(rows)) % 3 == 0
    if len(rows) < 60 or not inputs or np.ptp(labels[held]) == 0:
        return 0
    tree = C45().fit(rows[inputs][~held], labels[~held])
    baseline = np.bincount(labels[held]).max() / held.sum()
    return max(float(tree.score(rows[inputs][held], labels[held]) - baseline) / (1 - baseline), 0)


def likely_targets(
    frame: pd.DataFrame, limits: Limits = LOCAL, declared: str | None = None, ignored: Collection[str] = ()
) -> list[str]:
    """The best few, best first. Each has usable classes, or is a number that can be cut into some."""
    some = frame.iloc[sample(len(frame), _JUDGED_ROWS)] if len(frame) > _JUDGED_ROWS else frame
    columns = {name: some[name] if some[name].nunique() > 1 else frame[name] for name in frame}
    columns = {name: column for name, column in columns.items() if column.nunique() > 1}
    names = list(columns)
    if not names:
        return []
    places = {names[0]: _FIRST}
    if len(names) > 1 and (names[0] in ignored or _is_serial(columns[names[0]])):
        places[next((name for name in names[1:] if name not in ignored), names[1])] = _AFTER_IDENTIFIER
    if len(names) > 1 and names[-1] in ignored:
        places[names[-2]] = max(places.get(names[-2], 0), _BEFORE_IDENTIFIER)
    places[names[-1]] = _LAST
    texts = [name for name in names if kind_of(columns[name]) == "category" and name not in ignored]
    values = {name: frozenset(column.dropna().unique()[:30]) for name, column in columns.items()}
    shared = Counter(values.values())

    def score(name: str) -> float:
        is_y = name.casefold() == "y" and not {"x", "X"} & set(names)
        points = places.get(name, 0) + _merit(name, columns[name], limits, 5.5 if is_y else class_points(name))
        if is_y and is_quantity(columns[name], limits):
            points += 5.5
        if texts == [name] and len(names) > 3 and not class_points(name):  # The one column of words among numbers.
            points += 1
        if name in texts and shared[values[name]] > max(len(names) / 2, 4):  # One of many answers on one scale.
            points -= 2
        return points + _NO_CLASS * (name in ignored)

    def is_usable(name: str) -> bool:
        if longest_text(frame[name]) > limits.class_characters:
            return False
        return kind_of(frame[name]) == "number" or frame[name].nunique() <= limits.classes

    ranked = sorted(names, key=lambda name: (name == declared, score(name)))[::-1]  # Of equals, the later one.
    rivals = [name for name in ranked[:2] if name in places and name != declared and class_points(name) <= 0]
    rivals = [name for name in rivals if columns[name].nunique() <= 30]
    if len(rivals) == 2 and (gap := score(rivals[0]) - score(rivals[1])) < _PREDICTABLE:
        # Only their places set them apart. A table is made so that its class follows from the other columns.
        kept = some[[name for name in names if name not in ignored or name in rivals]]
        if _PREDICTABLE * (_predictability(kept, rivals[1]) - _predictability(kept, rivals[0])) > gap:
            ranked[:2] = rivals[::-1]
    best = list(islice(filter(is_usable, ranked), _CANDIDATES))
    return best[:1] + [name for name in best[1:] if score(name) > 0]


def ranked_targets(table: Table, prepared: Prepared, guesses: Guesses, limits: Limits) -> list[str]:
    names = {prepared.raw_name(name): name for name in prepared.frame}
    ignored = {names[raw] for raw in (*guesses.ignored, guesses.weight) if raw in names}
    return likely_targets(prepared.frame, limits, names.get(table.declared_target or ""), ignored)


def points_for(prepared: Prepared, name: str, how: int | str) -> tuple[float, ...]:
    """Where to cut a target: into so many classes of equal counts, or at typed points."""
    column = prepared.frame[name]
    if isinstance(how, int):
        return equal_counts(column, how)
    check_cuttable(column)
    return parse_points(prepared.column(name), how, (column.min(), column.max()))


def with_guesses(table: Table, prepared: Prepared, data: DataSettings, limits: Limits) -> DataSettings:
    """Settings that hold how the table was read, what starts as ignored and, unless one was chosen, a target."""
    frame = table.frame
    is_image = image_side(list(frame.columns[:-1])) or image_side(list(frame.columns[1:]))
    ignored = () if is_image else tuple(name for name in frame if reason_to_ignore(table, name))
    guesses = Guesses(data.source.options_given, table.detected, ignored, table.declared_weight)
    was_guess = data.guesses and data.target and data.guesses.target == prepared.raw_name(data.target)
    if data.target in prepared.frame and not was_guess:
        return replace(data, guesses=guesses)
    target = next(iter(ranked_targets(table, prepared, guesses, limits)), prepared.frame.columns[-1])
    raw = prepared.raw_name(target)
    data = replace(data, target=target, guesses=replace(guesses, target=raw))
    points = cut_points(data, raw)
    if not points and is_quantity(prepared.frame[target], limits):
        points = equal_counts(prepared.frame[target], USUAL_CLASSES)
    return with_cut(data, raw, points)


def read_as_before(read: Callable[[ReadOptions], Table], data: DataSettings) -> Table:
    """If the reader now detects something else than when the table was opened, it is told what it found then."""
    options, guesses = data.source.options, data.guesses
    table = read(options)
    if guesses is None or guesses.options != data.source.options_given:
        return table
    before = {name: getattr(guesses.detected, name) for name in _DETECTED}
    changed = {name: value for name, value in before.items() if value not in (None, getattr(table.detected, name))}
    return read(replace(options, **changed)) if changed else table


def settled(table: Table, prepared: Prepared, data: DataSettings, limits: Limits) -> DataSettings:
    """Guesses last until the file is read in another way, which may give it other columns."""
    if data.guesses is None or (data.guesses.options == data.source.options_given and data.target in prepared.frame):
        return data
    return with_guesses(table, prepared, data, limits)
