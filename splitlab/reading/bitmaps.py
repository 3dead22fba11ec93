"""A zip of text bitmaps: files named LABEL_N.txt, each 32 lines of 32 zeros and ones."""

import math
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from splitlab.limits import Limits
from splitlab.problems import Problem, quoted
from splitlab.reading.cells import Cells

SIDE = 32


@dataclass
class ImageCells(Cells):
    files: list[str] = field(default_factory=list)
    """The name in the zip of the image on each line."""


def pixel_names(side: int) -> list[str]:
    return [f"pixel_{row}_{column}" for row in range(side) for column in range(side)]


def image_side(names: Sequence[str]) -> int | None:
    """The side of the square image that these columns make, if they are its pixels."""
    side = math.isqrt(len(names))
    return side if side > 1 and list(names) == pixel_names(side) else None


def is_bitmap(content: bytes) -> bool:
    lines = content.removeprefix(b"\xef\xbb\xbf").split()
    return len(lines) == SIDE and all(len(line) == SIDE and not line.strip(b"01") for line in lines)


def read_bitmaps(archive: zipfile.ZipFile, files: list[str], limits: Limits) -> Cells:
    """Training files come first, each part in the order of its names."""
    paths = {name: PurePosixPath(name.replace("\\", "/")) for name in files}
    in_test = {name: _part(path) == "test" for name, path in paths.items()}
    files = sorted(files, key=lambda name: (in_test[name], name))
    limits.check_shape(len(files), SIDE * SIDE + 1)
    pixels = np.empty((SIDE * SIDE, len(files)), np.uint8)
    for row, name in enumerate(files):
        content = archive.read(name) if archive.getinfo(name).file_size < 4 * SIDE * SIDE else b""
        if not is_bitmap(content):
            raise Problem(f"{quoted(name)} in the zip is not {SIDE} lines of {SIDE} zeros and ones. Mend or remove it.")
        pixels[:, row] = np.frombuffer(b"".join(content.split())[-SIDE * SIDE :], np.uint8) - ord("0")
    labels = [paths[name].stem.rpartition("_")[0] for name in files]
    table = pa.table([*map(pa.array, pixels), pa.array(labels)], [*pixel_names(SIDE), "label"])
    cells = ImageCells(table.column_names, table.columns, np.arange(1, len(files) + 1), files=files)
    is_test = np.array([in_test[name] for name in files])
    cells.is_test = is_test if 0 < is_test.sum() < len(files) else None
    return cells


def _part(path: PurePosixPath) -> str | None:
    """ "train" or "test", by the innermost folder that says either."""
    found = re.findall("train|test", str(path.parent).lower())
    return found[-1] if found else None
