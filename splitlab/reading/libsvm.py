"""LIBSVM and SVMlight: a label, then index:value pairs. scikit-learn reads it, but is too large to bring for that."""

import re
from array import array
from collections.abc import Collection

import numpy as np
import pyarrow as pa

from splitlab.limits import Limits
from splitlab.problems import Problem, quoted
from splitlab.reading.cells import Cells, ReadOptions
from splitlab.reading.typed_columns import cells_of

_NUMBER = r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|(?i:nan|inf))"
_ROW = re.compile(
    rf"\s*+(?P<label>[^\s:]++(?!:))?(?:\s++qid:(?P<query>\S++))?(?P<pairs>(?:\s*+\d{{1,15}}:{_NUMBER}(?!\S))*+)\s*+"
)
_TIME = re.compile(r"([01]?\d|2[0-4]):[0-5]\d")


def is_libsvm(head: str) -> bool:
    lines = [text for line in head.split("\n", 50)[:50] if (text := line.partition("#")[0].strip())]
    # The last line may be cut, and a bad one further down gets its own message.
    rows = [_ROW.fullmatch(line) for line in lines[:-1] or lines]
    pairs = [pair for row in rows if row for pair in row["pairs"].split()]
    mostly = bool(rows and rows[0]) and 2 * sum(bool(row and row["pairs"]) for row in rows) >= len(rows)
    only_scores = all(not row["label"] and len(row["pairs"].split()) < 2 for row in rows if row)
    return mostly and not only_scores and not all(map(_TIME.fullmatch, pairs))


def read_libsvm(text: str, options: ReadOptions, limits: Limits, expected: Collection[str]) -> Cells:
    """A file need not mention a model's last features, which are then 0 like any other."""
    labels, queries, counts, pairs = [], [], [], array("d")
    for line, found in enumerate(re.finditer(r"([^#\n]*).*\n?", text), 1):
        if not found[1].strip():
            continue
        if not (row := _ROW.fullmatch(found[1])):
            raise Problem(
                f"Line {line} of the LIBSVM file, {quoted(found[1].strip())}, is not a label and index:value pairs."
                " Mend it. If it is the last, the file may be cut short."
            )
        counts.append(row["pairs"].count(":"))
        limits.check_shape(len(counts), counts[-1])
        numbers = list(map(float, row["pairs"].replace(":", " ").split()))
        if len(set(numbers[::2])) < counts[-1]:
            raise Problem(f"Line {line} of the LIBSVM file has an index twice. Mend it.")
        pairs.extend(numbers)
        labels.append(row["label"])
        queries.append(row["query"])
    indices, values = np.frombuffer(pairs).reshape(-1, 2).T
    needed = [int(name[8:]) for name in expected if re.fullmatch(r"feature \d{1,9}", name)]
    first, last = min(int(indices.min(initial=1)), *needed, 1), max(int(indices.max(initial=1)), *needed, 1)
    limits.check_shape(len(labels), last - first + 2)
    table = np.zeros((last - first + 1, len(labels)))
    table[indices.astype(int) - first, np.repeat(np.arange(len(labels)), counts)] = values
    columns = {"class": pa.array(labels, pa.string())} if any(labels) else {}
    columns |= {"qid": pa.array(queries, pa.string())} if any(queries) else {}
    columns |= {f"feature {j}": pa.array(column) for j, column in enumerate(table, first)}
    cells = cells_of(list(columns), list(columns.values()), [])
    if any("," in label for label in labels if label):
        cells.verbatim = {"class"}  # 1,2 is two labels, and no number.
    cells.declared_target = "class" if "class" in columns else None
    cells.declared_ignored = {"qid"} & set(columns)
    return cells
