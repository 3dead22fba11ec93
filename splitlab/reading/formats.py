"""Tell formats apart by their content, unpack what is packed, and hand each to its reader."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import PurePosixPath

from splitlab.limits import Limits
from splitlab.problems import Problem, listed, quoted
from splitlab.reading.arff import is_arff, read_arff
from splitlab.reading.bitmaps import is_bitmap, read_bitmaps
from splitlab.reading.cells import Cells, Note, ReadOptions
from splitlab.reading.delimited import open_text, read_delimited
from splitlab.reading.encodings import find_encoding
from splitlab.reading.json_records import is_json, read_json
from splitlab.reading.labelled import is_spss, is_stata, read_labelled
from splitlab.reading.libsvm import is_libsvm, read_libsvm
from splitlab.reading.not_tables import refuse_other_archives, refuse_other_text
from splitlab.reading.parquet import is_parquet, read_parquet

EXTENSIONS = (
    *("csv", "tsv", "tab", "txt", "data", "dat", "train", "test", "names", "xlsx", "xlsm", "xlsb", "xls", "ods"),
    *("parquet", "pq", "arff", "json", "jsonl", "ndjson", "libsvm", "svm", "sav", "zsav", "dta"),
    *("zip", "gz", "bz2", "xz"),
)
"""The usual file endings. The reader itself goes by content, and many LIBSVM and UCI files have no ending."""
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError, lzma.LZMAError)
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_COMPRESSED = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh\d1AY&SY)|(?P<xz>\xfd7zXZ\0)")
_SIDE_FILE = re.compile(r"(?i)(^|/)(readme|licen[cs]e|index$)[^/]*$|\.(names|info|md|pdf|docx?|html?|png|jpe?g)$")
_PACKED_TWICE = "The archive holds another archive. Unpack it, and choose the table itself."
_HEAD_BYTES = 1 << 18


def read_cells(
    data: bytes, options: ReadOptions, limits: Limits, expected: Collection[str] = (), *, unpacked: bool = False
) -> Cells:
    """`expected` is the folded names of the columns that a model needs."""
    if data.startswith(_ZIP):
        return _read_zip(data, options, limits, expected, unpacked)
    if found := _COMPRESSED.match(data):
        if unpacked:
            raise Problem(_PACKED_TWICE)
        return read_cells(_decompress(data, str(found.lastgroup), limits), options, limits, expected, unpacked=True)
    if data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:100]:
        raise Problem("The file is a tar archive. Unpack it, and choose the table itself.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return _read_workbook(data, options, limits, expected)
    if is_parquet(data):
        return read_parquet(data, limits)
    if is_spss(data) or is_stata(data):
        return read_labelled(data, options, limits)
    try:
        return _read_text(data, options, limits, expected)
    except UnicodeError as error:
        encoding = options.encoding or getattr(error, "encoding", "")
        raise Problem(f"The file is not in the encoding {encoding}, or is cut short. Choose another.") from None


def _read_workbook(data: bytes, options: ReadOptions, limits: Limits, expected: Collection[str]) -> Cells:
    from splitlab.reading.workbooks import read_workbook  # Its libraries are slow to import.

    return read_workbook(data, options, limits, expected)


def _read_text(data: bytes, options: ReadOptions, limits: Limits, expected: Collection[str]) -> Cells:
    # What tells these formats apart is ASCII, so it shows in any encoding once marks and UTF-16's zeros are gone.
    head = data[:_HEAD_BYTES].lstrip(b"\xef\xbb\xbf\xff\xfe\0").replace(b"\0", b"").decode("latin-1")
    head = head.replace("\r\n", "\n").replace("\r", "\n")
    said_delimited = options.separator is not None or options.header_row is not None
    if is_arff(head):
        reader = read_arff
    elif options.separator is None and is_json(head):
        reader = read_json
    elif not said_delimited and is_libsvm(head):
        reader = read_libsvm
    else:
        if not said_delimited:
            refuse_other_text(head)
        return read_delimited(data, options, limits, expected)
    encoding = options.encoding or find_encoding(data)
    cells = reader(open_text(data, encoding).read().removeprefix("\ufeff"), options, limits, expected)
    cells.detected = ReadOptions(encoding, header_row=cells.detected.header_row, decimal=".")
    return cells


def _decompress(data: bytes, kind: str, limits: Limits) -> bytes:
    opener = gzip.open if kind == "gzip" else bz2.open if kind == "bzip2" else lzma.open
    try:
        with opener(io.BytesIO(data), "rb") as file:
            inner = io.BytesIO()
            while inner.tell() <= limits.file_bytes and (part := file.read(1 << 20)):
                inner.write(part)
    except ZIP_ERRORS:
        raise Problem(f"The {kind} file is broken or cut short. Save or download it again.") from None
    limits.check("file_bytes", inner.tell(), "Unpacked, the file")
    return inner.getvalue()


def _read_zip(data: bytes, options: ReadOptions, limits: Limits, expected: Collection[str], unpacked: bool) -> Cells:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = archive.namelist()
        refuse_other_archives(names)
        limits.check("unpacked_bytes", sum(entry.file_size for entry in archive.infolist()))
        if "[Content_Types].xml" in names or "content.xml" in names:
            return _read_workbook(data, options, limits, expected)
        if unpacked:
            raise Problem(_PACKED_TWICE)
        files = [name for name in names if not re.search(r"(^|/)(\.[^./]|__MACOSX)|/$", name)]
        texts = [name for name in files if name.lower().endswith(".txt") and "_" in PurePosixPath(name).stem]
        if any(is_bitmap(archive.open(name).read(4096)) for name in texts[:20]):
            return read_bitmaps(archive, texts, limits)
        tables = [name for name in files if not _SIDE_FILE.search(name)] or files
        if len(tables) != 1:
            held = f"several files: {listed(map(quoted, tables))}" if tables else "no file"
            raise Problem(f"The zip holds {held}. Unpack it, and choose the table itself.")
        limits.check("file_bytes", archive.getinfo(tables[0]).file_size, "The table in the zip")
        inner = archive.read(tables[0])
    except Problem:
        raise
    except (*ZIP_ERRORS, ValueError):
        raise Problem("The zip or workbook is broken, or locked with a password. Save or download it again.") from None
    cells = read_cells(inner, options, limits, expected, unpacked=True)
    if len(files) > 1:
        cells.notes.append(Note(f"Read {quoted(tables[0])}, the one table in the zip."))
    return cells
