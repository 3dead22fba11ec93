"""A small table, and ways to write and read it in each format."""

from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from splitlab.limits import LOCAL
from splitlab.reading import ReadOptions
from splitlab.reading.table import named_cells
from tests.tables import read, written, zipped

FILES = Path(__file__).parents[1] / "files"
PLANTS = {"width": [1.5, 1.7, 0.2, None], "kind": ["fern", "fern", "moss", "moss"]}
FRAME = pd.DataFrame(PLANTS)
HEADER = "@relation r\n@attribute width numeric\n@attribute kind {fern,moss}\n@data\n"
ROWS = "1.5,fern\n1.7,fern\n0.2,moss\n?,moss\n"


def given(name):
    return (FILES / name).read_bytes()


def values(content, **options):
    frame = read(content, **options).frame
    return {name: [None if pd.isna(value) else value for value in frame[name]] for name in frame}


def notes(content):
    return " ".join(note.text for note in read(content).notes)


def cells(content):
    return named_cells(content.encode() if isinstance(content, str) else content, ReadOptions(), LOCAL)


def parquet(columns, **options):
    return written(lambda file: pq.write_table(pa.table(columns), file, **options))


def workbook(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    return written(book.save)


def ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    body = f'<office:spreadsheet><table:table table:name="s">{rows}</table:table></office:spreadsheet>'
    content = f"<office:document-content {spaces}><office:body>{body}</office:body></office:document-content>"
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def ods_row(*cells, repeats=1):
    return f'<table:table-row table:number-rows-repeated="{repeats}">{"".join(cells)}</table:table-row>'


def ods_cell(text, more=""):
    return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'


def stata(frame, **options):
    return written(lambda file: frame.to_stata(file, write_index=False, **options))
