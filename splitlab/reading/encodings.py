"""Bytes to text, and what to say of the encoding."""

import codecs
import re

import chardet
import pyarrow as pa
import pyarrow.compute as pc

from splitlab.problems import Problem, quoted
from splitlab.reading.cells import Cells, Note

CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1256": "Arabic",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}
# Among all the encodings that chardet knows, short Western files are often taken for something else.
_LIKELY = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", *CODE_PAGES)
_WORD = re.compile(rb"(?<![0-9@-\xff])[0-9@-\x7f]*+[\x80-\xff][0-9@-\xff]*")
_ENOUGH_ASCII = 200_000


def find_encoding(data: bytes) -> str:
    sample = _telling_part(data)
    enough = _ENOUGH_ASCII if sample.isascii() else len(sample) + 1
    found = chardet.detect(sample, max_bytes=enough, include_encodings=_LIKELY, compat_names=False)
    if found["encoding"] is None:
        kind = f" ({found['mime_type']})" if found["mime_type"] else ""
        raise Problem(f"The file is not text{kind}, whatever its name says. Save the table as CSV or Excel.")
    return found["encoding"].lower()


def _telling_part(data: bytes) -> bytes:
    """In a code page, the words beyond ASCII, which a table's English words and figures would outvote. Else all."""
    if _is_utf8(data) or re.search(rb"[\0-\x08]", data[:65536]):
        return data
    words = b" ".join(dict.fromkeys(_WORD.findall(data))) + b" "
    # A lone £ or ò says too little without the text around it.
    return words if sum(byte > 127 for byte in set(words)) > 2 else data


def _is_utf8(data: bytes) -> bool:
    """Arrow checks the bytes where they lie. Decoding them would make a copy of up to four times their size."""
    bounds = pa.array([0, len(data)], pa.int64()).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, bounds, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def as_utf8(data: bytes, encoding: str) -> bytes:
    if (encoding == "ascii" and data.isascii()) or (encoding == "utf-8" and _is_utf8(data)):
        return data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except LookupError:
        raise Problem(f"{quoted(encoding)} is not a known encoding. Leave it out, and it is detected.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        likely = find_encoding(data)
        advice = "Save it again as UTF-8." if likely == encoding else f"It looks like {encoding_title(likely)}."
        raise Problem(f"The file is not in the encoding {encoding}: line {line} cannot be read so. {advice}") from None


def encoding_title(encoding: str) -> str:
    return f"{encoding} ({CODE_PAGES[encoding]})" if encoding in CODE_PAGES else encoding


def is_code_page(encoding: str | None) -> bool:
    return encoding is not None and not encoding.startswith(("ascii", "utf"))


def report_encoding(cells: Cells) -> None:
    """Any encoding but Unicode's is a guess, which a word from the file lets the user check."""
    encoding = cells.detected.encoding
    if encoding is None or not is_code_page(encoding):
        return
    for texts in (pa.array(cells.names), *(column for column in cells.columns if column.type == pa.string())):
        if len(foreign := texts.filter(pc.invert(pc.string_is_ascii(texts)))):
            word = next(word for word in re.split(r"[ \n]", foreign[0].as_py()) if not word.isascii())
            text = f"The encoding seems to be {encoding_title(encoding)}, which gives {quoted(word)}."
            cells.notes.insert(0, Note(f"{text} If that is garbled, choose another.", offer="encoding"))
            return
