import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.common import generated, header, ratio, reference_set, row, seconds, timed
from splitlab import read_table


def command(*arguments):
    call = [sys.executable, "-m", "splitlab", *arguments]
    return seconds(
        timed(lambda: subprocess.run(call, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE), 2)[0]
    )


def compare(name, table, path):
    table.to_csv(path, index=False)
    ours, frame = timed(lambda: read_table(path))
    theirs, expected = timed(lambda: pd.read_csv(path))
    pd.testing.assert_frame_equal(frame, expected)
    size, model = path.stat().st_size / 1e6, path.with_suffix(".json")
    return row(
        f"{name}, {size:.0f} MB",
        seconds(ours),
        ratio(theirs, ours, 0.67 if size > 90 else None),
        command("train", path, "-o", model),
        command("predict", model, path),
    )


def run():
    yield header("Clean CSV", "`read_table`", "`pandas.read_csv`", "`splitlab train`", "`splitlab predict`")
    X, y = reference_set("hotel")
    hotel = X.assign(label=y)
    numbers, labels = generated(530_000)
    with tempfile.TemporaryDirectory() as folder:
        tables = {f"hotel × {times}": pd.concat([hotel] * times) for times in (1, 10, 36)}
        tables["numbers"] = numbers.round(6).assign(label=labels)
        tables["accents and quoted commas †"] = tables["hotel × 36"].replace({"Online": "En ligne, réservé"})[
            :1_150_000
        ]
        for name, table in tables.items():
            yield compare(name, table, Path(folder) / "table.csv")
