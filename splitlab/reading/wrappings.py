"""Marks around values that are no part of them: single quotes, and the full stop that ends a row of C4.5's."""

import re
from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from engine.cells import MISSING_WORDS, unwrap
from splitlab.reading.numbers import is_figure

_MOST_LABELS = 200


def _cell_in_quotes(separator: str) -> str:
    """A pattern for a whole cell in double quotes, or (as group 1) in single ones."""
    mark = r" \t" if separator == " " else re.escape(separator)
    inside = rf"(?:\\.|''|[{mark}](?! *'[^{mark}\r\n])|[^'{mark}\r\n]|'(?! *(?:[{mark}\r\n]|\Z)))*+"
    padding = "" if separator == " " else " *"
    return rf"""(?<![^{mark}\r\n]){padding}(?:"(?:[^"]|"")*+"|('{inside}'){padding}(?![^{mark}\r\n]))"""


def uses_single_quotes(lines: list[str], separator: str) -> bool:
    """Whether they wrap a whole column of these rows, or, as Weka writes, just the values that need it."""
    mark = r" \t" if separator == " " else re.escape(separator)
    cell = re.compile(rf"{_cell_in_quotes(separator)}|[^{mark}\r\n]+")
    wrapped, plain = defaultdict(list), defaultdict(list)
    for line in lines:
        for place, found in enumerate(cell.finditer(line)):
            if found[1]:
                wrapped[place].append(found[1])
            elif (text := found[0].strip()).lower() not in MISSING_WORDS:
                plain[place].append(text)
    if any(place not in plain and 2 * len(texts) > len(lines) for place, texts in wrapped.items()):
        return True
    needed = [bool(re.search(r"""[\s,%'"{}]""", text[1:-1])) for texts in wrapped.values() for text in texts]
    return len(needed) > 1 and all(needed) and not any(" " in text for texts in plain.values() for text in texts)


def with_double_quotes(text: str, separator: str) -> str:
    def requoted(found: re.Match[str]) -> str:
        return '"' + unwrap(found[1], quoted=True).replace('"', '""') + '"' if found[1] else found[0]

    return re.sub(_cell_in_quotes(separator), requoted, text)


def has_label_endings(column: pa.ChunkedArray, *, has_header: bool) -> bool:
    """Whether a file's last column is labels like `low.` or `low.|11`, and not sentences or abbreviations."""
    if column.type != pa.string():
        return False
    ends = pa.chunked_array([*column[:100].chunks, *column[-100:].chunks], pa.string())
    if not pc.any(pc.match_substring_regex(ends, r"\.\s*(\||$)")).as_py():
        return False
    written = pc.utf8_trim_whitespace(column.drop_null().unique())
    labels = pc.replace_substring_regex(written, r"\s*\|.*", "").unique()
    if len(labels) > _MOST_LABELS:
        return False
    known = {label for label in labels.to_pylist() if label.lower() not in MISSING_WORDS}
    ended = {label[:-1] for label in known if label.endswith(".")}
    if not ended or any(label.endswith(".") or len(label.split()) > 3 for label in ended):
        return False
    commented = pc.any(pc.match_substring(written, "|")).as_py()
    if len(ended) < len(known):
        # A training file and a test file in one: each label comes both ways.
        return ended <= known and not commented and not all(map(is_figure, ended))
    like_labels = 2 * len(ended) <= len(column) or not any(" " in label for label in ended)
    return commented or (like_labels and not has_header)
