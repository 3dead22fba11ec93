"""Tables for tests: the reference sets, the samples, and seeded random ones."""

import json
from functools import cache

import numpy as np
import pandas as pd

from splitlab import read_table
from splitlab.reading import ReadOptions, read_bytes
from splitlab.state.samples import sample_bytes

J48_SETS = """anneal-orig audiology autos balance-scale breast-cancer car cmc colic credit-a credit-g dermatology
diabetes ecoli glass heart-c heart-h hepatitis hotel hypothyroid ionosphere iris kr-vs-kp labor letter lymph mushroom
page-blocks primary-tumor segment sick sonar soybean spambase splice tic-tac-toe vehicle vote vowel
waveform5000""".split()  # noqa: SIM905
AWKWARD = ["<=50K", "a:b", '5"', "*x*", "$1-$2", "色泽", "![x](y)", "<b>", "O'Brien", "=1+1"]


@cache
def j48_set(reference, name):
    """(training X, training y, test X, test y, J48's results)"""
    expected = json.loads((reference / "j48" / name / "expected.json").read_text())
    types = dict.fromkeys(expected["categorical"], str)
    table = pd.read_csv(reference / "j48" / name / "rows.csv", dtype=types, keep_default_na=False, na_values=[""])
    train, test = table[table.index % 4 != 3], table[table.index % 4 == 3]
    return *split_target(train), *split_target(test), expected


def split_target(table):
    return table.iloc[:, :-1], table.iloc[:, -1]


def read(content, **options):
    return read_bytes(content.encode() if isinstance(content, str) else content, ReadOptions(**options))


def sample(name):
    return split_target(read_table(sample_bytes(name)))


def random_table(seed, n_rows=120, missing=None):
    """Numbers with and without ties, categories, some signal, some noise, and on odd seeds blanks."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "smooth": rng.normal(size=n_rows),
            "tied": rng.integers(0, 6, n_rows).astype(float),
            "rounded": rng.normal(size=n_rows).round(1),
            "colour": rng.choice(["red", "green", "blue"], n_rows),
            "shop": rng.choice(list("abcdefg"), n_rows, p=[0.5, 0.2, 0.1, 0.1, 0.05, 0.03, 0.02]),
        }
    )
    signal = X.smooth + X.tied % 3 + 1.5 * (X.colour == "red") * X.rounded + (X.shop == "b")
    y = pd.qcut(signal + rng.normal(size=n_rows) * 0.7, 2 + seed % 5, labels=False).map("c{}".format)
    return X.mask(rng.random(X.shape) < (0.15 * (seed % 2) if missing is None else missing)), y.rename("class")


def records(X):
    return X.astype(object).where(X.notna(), None).to_dict("records")
