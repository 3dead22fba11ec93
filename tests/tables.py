"""Tables for tests: the reference sets, the samples, and seeded random ones."""

import io
import json
import os
import zipfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from splitlab import read_table
from splitlab.reading import ReadOptions, read_bytes
from splitlab.state.samples import SAMPLES, sample_bytes

REFERENCE = Path(os.environ.get("SPLITLAB_REFERENCE", Path(__file__).parents[2] / "shared" / "reference"))
RECORDED = Path(__file__).parent / "fixtures" / "j48"

J48_SETS = """anneal-orig audiology autos balance-scale breast-cancer car cmc colic credit-a credit-g dermatology
diabetes ecoli glass heart-c heart-h hepatitis hotel hypothyroid ionosphere iris kr-vs-kp labor letter lymph mushroom
page-blocks primary-tumor segment sick sonar soybean spambase splice tic-tac-toe vehicle vote vowel
waveform5000""".split()  # noqa: SIM905
OWN_SETS = [f"sample-{name}" for name in SAMPLES] + [f"seeded-{seed}" for seed in range(20)]
# For tests that need any tables at all, and so have no reason to skip.
SETS_AT_HAND = OWN_SETS + (J48_SETS if REFERENCE.is_dir() else [])
AWKWARD = ["<=50K", "a:b", '5"', "*x*", "$1-$2", "色泽", "![x](y)", "<b>", "O'Brien", "=1+1"]


def skip_without_reference():
    if not REFERENCE.is_dir():
        pytest.skip(f"The reference data is not at {REFERENCE}; set SPLITLAB_REFERENCE.")


@cache
def j48_set(reference, name):
    """(training X, training y, test X, test y, J48's results) for one of `J48_SETS`."""
    folder = reference / "j48" / name
    expected = json.loads((folder / "expected.json").read_text()) | {"tree": (folder / "tree.txt").read_text()}
    types = dict.fromkeys(expected["categorical"], str)
    train, test = train_and_test(pd.read_csv(folder / "rows.csv", dtype=types, keep_default_na=False, na_values=[""]))
    return *split_target(train), *split_target(test), expected


@cache
def with_j48s_answers(name):
    """As `j48_set`, for one of `OWN_SETS` too. Only the others can skip."""
    if name not in OWN_SETS:
        skip_without_reference()
        return j48_set(REFERENCE, name)
    table, expected = own_table(name), json.loads((RECORDED / f"{name}.json").read_text(encoding="utf-8"))
    assert checksum(table) == expected["checksum"], "J48 saw other rows. Run python -m tests.fixtures.j48.make."
    train, test = train_and_test(table)
    return *split_target(train), *split_target(test), expected


def own_table(name):
    """A sample or a seeded table, with text for its classes. Later seeds add many categories and many classes."""
    kind, _, which = name.partition("-")
    if kind == "sample":
        X, y = sample(which)
        return X.assign(**{y.name: y.astype(str)})
    seed = int(which)
    X, y = random_table(seed, 60 + 40 * seed)
    rng = np.random.default_rng(seed)
    if seed >= 10:
        X["town"] = [f"t{town}" for town in rng.integers(0, [12, len(X) // 2][seed // 2 % 2], len(X))]
    if seed >= 15:
        y = y + X.colour.fillna("red")
    # J48 takes numbers closer than 1e-5 as equal, and prints -0 with its sign.
    return X.round(3).replace(-0.0, 0.0).assign(**{"class": y})


def checksum(table):
    return zlib.crc32(table.to_csv(index=False, lineterminator="\n").encode())


def train_and_test(table):
    return table[table.index % 4 != 3], table[table.index % 4 == 3]


def split_target(table):
    return table.iloc[:, :-1], table.iloc[:, -1]


def read(content, **options):
    return read_bytes(content.encode() if isinstance(content, str) else content, ReadOptions(**options))


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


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


def without_shares(model):
    """The model's file without the shares for drift, which count rows whatever they weigh, and which Spark lacks."""
    model.adopt(model.columns_, model.classes_, named=model.named_, target=model.target_)
    return model.to_json()
