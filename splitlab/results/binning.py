"""Cuts as tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.arrays import Array
from engine.encoding import Column, bin_of, encode_column
from engine.impurity import entropy_of, gini_of
from engine.tree.explanation import least_step
from engine.tree.paths import bin_condition
from engine.wording import show_branch
from splitlab.datasets.dataset import Rows
from splitlab.datasets.orders import class_order
from splitlab.reading.typed_values import parse_points, show_points
from splitlab.results.profile import Profile


def typed_cuts(profile: Profile, name: str, text: str) -> tuple[float, ...]:
    values = profile.ordered(name).values
    return parse_points(profile.encoded(name)[0], text, (values[0], values[-1]))


def drag_step(profile: Profile, name: str) -> float:
    """What a dragged cut snaps to: the column's own last decimal place, or about a pixel if that is coarser."""
    values = profile.ordered(name).values
    pixel = 10.0 ** np.floor(np.log10((values[-1] - values[0]) / 300))
    step = least_step(profile.encoded(name)[0], values)
    return step if profile.dataset.roles[name] == "date" else max(step, float(pixel))


def bin_names(column: Column, points: Sequence[float]) -> list[str]:
    return [show_branch(column, bin_condition(column.name, points, index)) for index in range(len(points) + 1)]


def _amount(weight: float) -> float:
    return int(weight) if weight % 1 == 0 else round(float(weight), 2)


def bin_table(profile: Profile, name: str) -> tuple[list[str], list[list[object]]]:
    """(the header, a row for each bin)"""
    cuts, criterion = profile.cuts(name), profile.analysis.workspace.cuts.criterion
    impurities = (gini_of if criterion == "gini" else entropy_of)(cuts.counts)
    order = class_order(profile.dataset.classes)
    bins = zip(bin_names(profile.encoded(name)[0], cuts.points), cuts.counts[order].T, impurities, strict=True)
    rows: list[list[object]] = [
        [label, *map(_amount, [counts.sum(), *counts]), f"{impurity:.4f}"] for label, counts, impurity in bins
    ]
    total = "Rows" if profile.train.weights is None else "Weight"
    return ["Bin", total, *map(str, profile.dataset.classes[order]), criterion.capitalize()], rows


def rows_in_bin(profile: Profile, name: str, index: int) -> Array:
    return np.flatnonzero(bin_of(profile.cuts(name).points, profile.encoded(name)[1]) == index)


def cut_table(profile: Profile) -> pd.DataFrame:
    settings = profile.analysis.workspace.cuts
    own = dict(settings.columns)
    rows = [
        (
            name,
            show_points(profile.encoded(name)[0], profile.cuts(name).points),
            profile.cuts(name).impurity,
            "by hand" if isinstance(own.get(name), tuple) else "optimal",
        )
        for name in profile.dataset.numeric
    ]
    return pd.DataFrame(rows, columns=["column", "cuts", settings.criterion, "placed"])


def cut_rows(profile: Profile) -> tuple[list[str], list[list[object]]]:
    """The cut table for display: (the header, a row for each column)."""
    cuts = cut_table(profile)
    rows = [[name, points, f"{impurity:.4f}", placed] for name, points, impurity, placed in cuts.to_numpy()]
    return [name.capitalize() for name in cuts], rows


def binned_data(profile: Profile) -> pd.DataFrame:
    """All rows, with numbers replaced by their bins, which come from the training rows alone."""

    def binned(rows: Rows) -> pd.DataFrame:
        frame = pd.concat([rows.X, rows.y], axis=1)
        for name in profile.dataset.numeric:
            column, points = profile.encoded(name)[0], profile.cuts(name).points
            bins = np.nan_to_num(bin_of(points, encode_column(column, rows.X[name])), nan=-1).astype(int)
            frame[name] = pd.Categorical.from_codes(bins, bin_names(column, points)).astype("str")
        return frame

    frame = pd.concat(list(map(binned, profile.dataset.parts.values())))
    return frame if profile.analysis.workspace.data.split.test_file else frame.sort_index()
