"""Uploads that are inside the shared host's limits, and costly."""

import io
from typing import NamedTuple

import numpy as np
import pandas as pd

from splitlab.state.workspace import CutSettings


class Upload(NamedTuple):
    title: str
    name: str
    data: bytes
    times: int = 1
    cuts: CutSettings | None = None


def labelled(values, n_classes, rng):
    frame = pd.DataFrame(values).add_prefix("x")
    return frame.assign(label=np.char.add("c", rng.integers(0, n_classes, len(frame)).astype(str)))


def as_csv(frame):
    return frame.to_csv(index=False).encode()


def uploads(scale=1.0):
    """The files of each of five visitors. `scale` shrinks the rows, for a trial."""
    rng = np.random.default_rng(0)
    some, most = int(20_000 * scale), int(50_000 * scale)

    def categories(n_categories, n_classes, blank):
        values = np.char.add("v", rng.integers(0, n_categories, (some, 10)).astype(str))
        return as_csv(labelled(np.where(rng.random(values.shape) < blank, "", values), n_classes, rng))

    def noise(n_columns, n_classes):
        return as_csv(labelled(rng.normal(size=(most, n_columns)).round(5), n_classes, rng))

    def wide(n_classes):
        frame = labelled(rng.integers(0, 100, (most, 59)), n_classes, rng)
        return Upload(f"{most:,} × 60, {n_classes} classes", "wide.csv", as_csv(frame))

    long_cells = pd.Categorical.from_codes(np.arange(50_000) % 2, ["a" * 10_000, "b" * 10_000])
    repeats, workbook, parquet = pd.DataFrame({"text": long_cells, "label": long_cells}), io.BytesIO(), io.BytesIO()
    repeats.to_excel(workbook, index=False, engine="xlsxwriter")
    repeats.to_parquet(parquet, compression="zstd")
    return [
        [
            Upload("100 categories, 30% blank", "blanks.csv", categories(100, 2, 0.3)),
            Upload("500 categories, 30% blank", "more blanks.csv", categories(500, 2, 0.3)),
        ],
        [
            Upload("A workbook of long repeats", "repeats.xlsx", workbook.getvalue()),
            Upload("A Parquet file of long repeats", "repeats.parquet", parquet.getvalue()),
            Upload(
                "8 entropy cuts on 20 columns, sent again and again",
                "same.csv",
                noise(20, 10),
                24,
                CutSettings("entropy", 8),
            ),
        ],
        [wide(50)],
        [wide(2), Upload(f"{most:,} × 5 of noise, 50 classes", "noise.csv", noise(5, 50))],
        [wide(10), Upload("500 categories, 50 classes", "classes.csv", categories(500, 50, 0))],
    ]
