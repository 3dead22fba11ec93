"""Tables to time on, the timer, and Markdown rows."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from splitlab import read_table
from tests.conftest import REFERENCE
from tests.tables import j48_set


def timed(work, repeats=5, budget=8):
    """(the least time, the result). Slow work runs fewer times. A pause lets the last peer's threads go to sleep."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        time.sleep(0.15)
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


class Measured(NamedTuple):
    """`megabytes` is the peak of resident memory, above what the process held when the work began."""

    seconds: float
    megabytes: float
    result: Any


def _status_megabytes(name):
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(name))
    return int(line.split()[1]) * 1024 / 1e6


def _measure(prepare, arguments, options):
    work = prepare(*arguments)
    Path("/proc/self/clear_refs").write_text("5")  # Forget the peak so far.
    before = _status_megabytes("VmRSS")
    least, result = timed(work, **options)
    return Measured(least, _status_megabytes("VmHWM") - before, result)


def fresh(prepare, *arguments, **options):
    """Time `prepare(*arguments)()` in a process of its own, whose allocator no other case has warmed. Linux only.

    `prepare` is a module's function that makes the data and returns the work. The `options` are those of `timed`.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, prepare, arguments, options).result()


def row(*cells):
    return "| " + " | ".join(map(str, cells)) + " |"


def header(*names):
    return row(*names) + "\n" + row(*["---"] * len(names))


def seconds(value):
    return f"{value:.3g} s"


def ratio(theirs, ours, target=None):
    """How many times as fast Splitlab is; in bold where that misses the target."""
    if theirs is None:
        return ""
    text = f"{theirs / ours:.1f}×" if theirs / ours < 20 else f"{theirs / ours:.0f}×"
    return text if target is None else f"{text} ({target:g})" if theirs / ours >= target else f"**{text}** ({target:g})"


def reference_set(name):
    X, y, X_test, y_test, _ = j48_set(REFERENCE, name)
    return pd.concat([X, X_test]).sort_index(), pd.concat([y, y_test]).sort_index()


def digits():
    table = read_table(REFERENCE / "tutorials" / "digits.zip").to_numpy(float)
    return table[:1934, :-1].copy(), table[:1934, -1].astype(int), table[1934:, :-1].copy()


def generated(n_rows, n_columns=20, *, classes=2, categories=0, missing=0.0, distinct=None, seed=0):
    """Normal columns. The class is a noisy, non-linear function of six of them, cut into equal parts."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(distinct or n_rows, n_columns))
    if distinct:
        values = values[rng.integers(0, distinct, n_rows)]
    a, b, c, d, e, f = values[:, :6].T
    signal = a + b * c + np.sin(2 * d) + 0.5 * np.abs(e) - 0.5 * f + 0.5 * rng.normal(size=n_rows)
    labels = np.digitize(signal, np.quantile(signal, np.linspace(0, 1, classes + 1)[1:-1]))
    X = pd.DataFrame(values, columns=[f"x{j}" for j in range(n_columns)], copy=False)
    for name in X.columns[:categories]:
        X[name] = np.array(list("abcdef"))[np.digitize(X[name], [-1, -0.4, 0, 0.4, 1])]
    if missing:
        X = X.mask(rng.random(X.shape) < missing)
    return X, pd.Series(np.array([f"c{label:02}" for label in range(classes)])[labels], name="class")
