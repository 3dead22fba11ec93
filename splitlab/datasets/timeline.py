"""Rows in order of time, for a split that trains on the earlier ones and tests on the later."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.arrays import Array
from engine.encoding import Recipe, fit_and_encode
from engine.evaluation.splits import later_rows
from engine.inputs import as_inputs, kind_of
from engine.wording import show_value
from splitlab.datasets.orders import categories_in_order
from splitlab.datasets.preparation import Prepared
from splitlab.datasets.usual_names import words_of
from splitlab.problems import Problem, counted, listed, quoted
from splitlab.state.workspace import DataSettings

RANDOM_SPLITS = ("stratified", "grouped")
_UNITS = (("year",), ("month", "week"), ("day", "date"))


def ordered_columns(prepared: Prepared, settings: DataSettings, target: str) -> list[str]:
    """Dates, numbers, and categories that were given an order."""
    ordered = {name for name, order in settings.orders if order}
    kinds = {name: kind_of(column) for name, column in prepared.frame.items() if name != target}
    return [name for name, kind in kinds.items() if kind != "category" or name in ordered]


def likely_time(frame: pd.DataFrame, target: str) -> tuple[str, ...]:
    """The first date that is not a birth's or, without one, a year with its month and day."""
    varying = {name: kind_of(c) for name, c in frame.items() if name != target and kind_of(c) != "category"}
    varying = {name: kind for name, kind in varying.items() if frame[name].min() < frame[name].max()}
    for name, kind in varying.items():
        if kind == "date" and not {"birth", "birthday", "birthdate", "born", "dob"} & set(words_of(name)):
            return (name,)
    endings = {tuple(words_of(name)): name for name in varying if words_of(name)}
    for *stem, _ in (words for words in endings if words[-1] == "year"):
        parts = (next((endings[key] for word in unit if (key := (*stem, word)) in endings), None) for unit in _UNITS)
        year, month, day = parts
        if year and month:
            return (year, month, day) if day else (year, month)
    return ()


@dataclass(frozen=True)
class Timeline:
    """`times` ranks the rows, and equal times share a rank."""

    times: Array
    is_test: Array
    text: str
    notes: list[str]


def timeline(frame: pd.DataFrame, prepared: Prepared, settings: DataSettings, target: str) -> Timeline:
    """By the split's columns, the first deciding first; without any, in the file's order. A blank is earliest."""
    usable = ordered_columns(prepared, settings, target)
    by, share = list(dict.fromkeys(settings.split.by)), settings.split.train_percent / 100
    if unfit := [name for name in by if name not in usable]:
        raise Problem(
            f"The split by time goes by {listed(map(quoted, unfit))}, which must stay a number, a date or an ordered"
            " category, and cannot be the target. Change the split first."
        )
    purpose = settings.split.purpose
    if not by:
        times = np.arange(len(frame))
        is_test = later_rows(times, 1 - share)
        return Timeline(times, is_test, f"The earlier {1 - is_test.mean():.0%} for {purpose}, in the file's order", [])
    orders = {name: order for name, order in settings.orders if name in by and kind_of(frame[name]) == "category"}
    recipes = {name: Recipe(order=categories_in_order(prepared, name, order)) for name, order in orders.items()}
    columns, values = fit_and_encode(as_inputs(frame[by]), recipes)
    times = _ranks(np.nan_to_num(values, nan=-np.inf))
    names = listed(map(quoted, by))
    if len(np.unique(times[~(is_test := later_rows(times, 1 - share))])) < 2 or not is_test.any():
        raise Problem(
            f"A split by {names} needs two different times to train on, and a later one to test on. Add a finer"
            " column to the order, or train on more of the rows."
        )
    first = values[:, np.flatnonzero(is_test)[times[is_test].argmin()]]
    start = ", ".join(f"{column.name} {show_value(column, at)}" for column, at in zip(columns, first, strict=True))
    n_blank = int(np.isnan(values).any(axis=0).sum())
    notes = [f"A blank in {names} counts as the earliest time, in {counted(n_blank, 'row')}."] if n_blank else []
    return Timeline(times, is_test, f"The earlier {1 - is_test.mean():.0%} for {purpose}; tested from {start}", notes)


def _ranks(keys: Sequence[Array] | Array) -> Array:
    ranks = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        ranks = np.unique(ranks * len(key) + np.unique(key, return_inverse=True)[1], return_inverse=True)[1]
    return ranks
