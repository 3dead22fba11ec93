"""Resident memory at its peak, above what the process held with the data alone."""

import os
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.common import fresh, generated, header, row
from engine import C45, CART, KNN, CompactTree
from splitlab.limits import ENVIRONMENT_VARIABLE, LOCAL
from splitlab.results.analysis import Analysis
from splitlab.state.workspace import DataSettings, Source, Workspace


def fitting(model, n_rows):
    X, y = generated(n_rows)
    return lambda: model().fit(X, y).n_leaves_


def blank_heavy(n_categories, n_classes, n_rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({f"c{j}": pd.Categorical(rng.integers(0, n_categories, n_rows).astype(str)) for j in range(10)})
    X, y = X.mask(rng.random(X.shape) < 0.3), rng.integers(0, n_classes, n_rows)
    return lambda: len(C45().fit(X, y).predict(X))


def searching(n_rows):
    points = np.random.default_rng(0).normal(size=(n_rows + n_rows // 4, 64))
    return lambda: len(KNN(10).fit(points[:n_rows], np.arange(n_rows) % 3).predict(points[n_rows:]))


def tree_page(n_rows):
    X, y = generated(n_rows, categories=4)
    data = X.round(3).assign(label=y).to_csv(index=False).encode()
    source = Source.of("rows.csv", data)
    analysis = Analysis(Workspace(DataSettings(source)), {source.digest: data}, LOCAL)
    return lambda: (analysis.tree_scores()[0].accuracy, analysis.quick_score(analysis.setup))


CASES = [
    ("C4.5 fit, 20 numbers", partial(fitting, C45), 100_000),
    ("CART fit, 20 numbers", partial(fitting, CART), 100_000),
    ("CompactTree fit, 20 numbers", partial(fitting, CompactTree), 100_000),
    ("C4.5 fit and predict, 10 columns of 100 categories, 30% blank", partial(blank_heavy, 100, 2), 2000),
    ("The same with 500 categories", partial(blank_heavy, 500, 2), 2000),
    ("The same with 100 categories and 50 classes", partial(blank_heavy, 100, 50), 2000),
    ("KNN, 64 numbers, a query for every fourth row", searching, 20_000),
    ("From a CSV file of 20 columns to the Tree page's scores", tree_page, 50_000),
]


def run():
    os.environ[ENVIRONMENT_VARIABLE] = "local"
    yield header("Work", "Rows", "Peak", "With ten times the rows")
    for title, prepare, n_rows in CASES:
        small, large = (fresh(prepare, n, repeats=1).megabytes for n in (n_rows, 10 * n_rows))
        yield row(title, f"{n_rows:,}", f"{small:,.0f} MB", f"{large:,.0f} MB, {large / small:.1f}×")
