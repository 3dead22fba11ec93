"""Reading clean CSV files, and the commands from start to end."""

import compileall
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import fresh, generated, header, ratio, reference_set, row, seconds
from splitlab import read_table
from splitlab.output.csv_text import csv_parts

ROOT = Path(__file__).parents[1]
READING_RATIO, PREDICT_SECONDS = 0.67, 2.5
# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""


def command(*arguments, repeats=1):
    """(seconds, peak resident megabytes) of the quickest run."""
    call = [sys.executable, "-c", MEASURE, sys.executable, "-m", "splitlab", *arguments]
    return min(tuple(map(float, subprocess.check_output(call).split())) for _ in range(repeats))


def reading(reader, path):
    return lambda: reader(path).shape


def shop(n_rows):
    """Dates, blanks, five classes, and text in Greek and with quotes."""
    rng = np.random.default_rng(5)
    X, y = generated(n_rows, 12, classes=5, categories=3, missing=0.03, seed=5)
    days = np.datetime64("2021-01-01") + rng.integers(0, 900, n_rows)
    items = rng.choice(['Monitor, 27" wide', "Καφές φίλτρου", "USB-C cable", "+1 year of warranty"], n_rows)
    return X.round(2).assign(day=days.astype(str), item=items, label=y)


def tables():
    """(name, whether it was tuned on, the table)"""
    X, y = reference_set("hotel")
    hotel = X.assign(label=y)
    yield "hotel's first 300 rows", True, hotel[:300]
    yield "hotel", True, hotel
    yield "hotel × 36", True, pd.concat([hotel] * 36)
    X, y = generated(530_000)
    yield "numbers", True, X.round(6).assign(label=y)
    accents = hotel.replace({"Online": "En ligne, réservé"})
    yield "accents and quoted commas", True, pd.concat([accents] * 32)[:1_150_000]
    yield "dates, blanks and Greek", False, shop(1_100_000)


def verdict(target, missed):
    return f"The target is {target}. It is " + (f"missed on: {'; '.join(missed)}." if missed else "met.")


def run():
    for package in ("engine", "splitlab"):  # As installing does.
        compileall.compile_dir(ROOT / package, quiet=1)
    yield header("Clean CSV", "Tuned on", "`read_table`", "Memory", "Times as fast as `pandas.read_csv`")
    commands, slow_reading, slow_predicting = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        path, model = Path(folder, "table.csv"), Path(folder, "model.json")
        for name, tuned, table in tables():
            path.write_bytes(b"".join(csv_parts(table)))
            size = path.stat().st_size / 1e6
            case = f"{name}, {size:.3g} MB", "yes" if tuned else "no"
            expected, found = pd.read_csv(path), read_table(path)
            pd.testing.assert_frame_equal(found.astype(expected.dtypes), expected)
            ours, theirs = (fresh(reading, reader, path, repeats=3) for reader in (read_table, pd.read_csv))
            yield row(*case, seconds(ours.seconds), f"{ours.megabytes:,.0f} MB", ratio(theirs.seconds, ours.seconds))

            train = command("train", path, "-o", model)
            predict = command("predict", model, path, repeats=2)
            shares = command("predict", model, path, "--probabilities")
            commands.append(
                row(*case, *(f"{seconds(took)}, {peak:,.0f} MB" for took, peak in (train, predict, shares)))
            )
            if size > 90 and theirs.seconds / ours.seconds < READING_RATIO:
                slow_reading.append(name)
            if size > 90 and predict[0] > PREDICT_SECONDS:
                slow_predicting.append(name)
    yield "\n" + verdict(f"{READING_RATIO} times pandas' speed on 100 MB", slow_reading) + "\n"
    yield header("Time and memory", "Tuned on", "`splitlab train`", "`splitlab predict`", "With `--probabilities`")
    yield from commands
    yield "\n" + verdict(f"{PREDICT_SECONDS} s for `splitlab predict` on 100 MB", slow_predicting)
