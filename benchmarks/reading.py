import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.common import generated, header, ratio, reference_set, row, seconds, timed
from splitlab import read_table


def compare(name, table, path):
    table.to_csv(path, index=False)
    ours, frame = timed(lambda: read_table(path))
    theirs, expected = timed(lambda: pd.read_csv(path))
    pd.testing.assert_frame_equal(frame, expected)
    size = path.stat().st_size / 1e6
    command = [sys.executable, "-m", "splitlab", "train", path, "-o", path.with_suffix(".json")]
    train = seconds(timed(lambda: subprocess.run(command, check=True, capture_output=True), 1)[0])
    return row(f"{name}, {size:.0f} MB", seconds(ours), ratio(theirs, ours, 0.67 if size > 90 else None), train)


def run():
    yield header("Clean CSV", "`read_table`", "`pandas.read_csv`", "`splitlab train`, start to end")
    X, y = reference_set("hotel")
    hotel = X.assign(label=y)
    numbers, labels = generated(530_000)
    with tempfile.TemporaryDirectory() as folder:
        tables = {f"hotel × {times}": pd.concat([hotel] * times) for times in (1, 10, 36)}
        for name, table in (tables | {"numbers": numbers.round(6).assign(label=labels)}).items():
            yield compare(name, table, Path(folder) / "table.csv")
