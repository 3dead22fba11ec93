"""A worked solution as HTML, for the page and for print, and as a workbook of live formulas."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from engine.interruption import checkpoint
from engine.working.document import Block, Cell, Equation, Formula, Heading, Part, Span, Table, Working
from splitlab.output import markup
from splitlab.output.spreadsheets import write_text

_PRINTED_COLUMNS = 14
_LONGEST_FORMULA = 8000
"""Excel refuses a file that has one of more than 8,192 characters."""
_DAY, _DAYS_BEFORE_1970 = 86_400, 25_569
_FIRST_DATE = (61 - _DAYS_BEFORE_1970) * _DAY
"""1 March 1900. Spreadsheets disagree about earlier days."""
_PRINTED_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TO_SECONDS = f'IF({{0}}="","",ROUND(({{0}}-{_DAYS_BEFORE_1970})*{_DAY},3))'
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; color: #222; }
h2 { font-size: 1.25em; margin-top: 1.6em; padding-top: .6em; border-top: 1px solid #999; }
h3 { font-size: 1em; margin: 1.2em 0 .2em; }
h2, h3, p, pre { overflow-wrap: anywhere; }
p { margin: .3em 0; }
table { border-collapse: collapse; margin: .5em 0; font-size: .8em; }
th, td { padding: .15em .4em; border-bottom: 1px solid #ddd; text-align: left; vertical-align: top; }
pre { white-space: pre-wrap; font-size: .87em; margin: .15em 0; }
.figure { text-align: right; }
.strong { font-weight: 600; background: #e8f1fa; }
.splitlab-table { overflow: auto; }
@page { size: A4; margin: 14mm; }
@media print {
  body { font-size: 9pt; max-width: none; margin: 0; padding: 0; }
  h2, h3 { break-after: avoid; }
  tr, pre { break-inside: avoid; }
  .splitlab-table { overflow: visible; }
}
"""


def fragment(blocks: Sequence[Block], *, on_paper: bool = False) -> str:
    """On paper, a wide table is given in parts. On the page it scrolls, and headings are small."""
    return "".join(_html(block, on_paper) for block in blocks)


def to_html(working: Working) -> str:
    title = markup.escape(working.title)
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{title}</title><style>{_STYLE}</style>"
        f"<body><h1>{title}</h1>{fragment(working.blocks, on_paper=True)}</body></html>"
    )


def _html(block: Block, on_paper: bool) -> str:
    if isinstance(block, Heading):
        text = markup.escape(f"{block.lead} {block.name}".strip())
        return f"<h{block.level}>{text}</h{block.level}>" if on_paper else f"<p><b>{text}</b></p>"
    if isinstance(block, Equation):
        return f'<pre class="splitlab-working">{markup.escape(block.label)}\n  {markup.escape(block.line)}</pre>'
    if not isinstance(block, Table):
        return f"<p>{markup.escape(block)}</p>" if on_paper else f"<p><small>{markup.escape(block)}</small></p>"
    checkpoint()
    others, width = range(1, block.n_printed), _PRINTED_COLUMNS - 1 if on_paper else block.n_printed
    parts = [[0, *others[start : start + width]] for start in range(0, len(others) or 1, width)]
    texts = [[cell if isinstance(cell, str) else cell.text for cell in row] for row in block.rows]
    return "".join(
        markup.table([block.header[j] for j in part], [[row[j] for j in part] for row in texts], strong=block.strong)
        for part in parts
    )


def _lines(blocks: Sequence[Block]) -> Iterator[tuple[Sequence[Cell | str], bool]]:
    """A sheet's rows, each with whether it is bold."""
    for place, block in enumerate(blocks):
        if isinstance(block, Heading):
            yield from [([], False)] if place else []
            yield [f"{block.lead} {block.name}".strip()], True
        elif isinstance(block, Equation):
            yield [block.label, block.result, f"{block.sign} {block.left}"], False
        elif isinstance(block, Table):
            yield block.header, True
            yield from ((row, number in block.strong) for number, row in enumerate(block.rows))
            yield [], False
        else:
            yield [block], False


def _is_date(cell: Cell | str) -> bool:
    """Whether it is a given value that prints as a date, and that a spreadsheet's date holds exactly."""
    if isinstance(cell, str) or cell.formula or not isinstance(cell.value, float):
        return False
    return bool(_PRINTED_DATE.match(cell.text)) and cell.value >= _FIRST_DATE and cell.value == round(cell.value, 3)


class _Dates:
    """Real dates take the places of the engine's seconds. Those move to the right, and follow the dates by formula."""

    def __init__(self) -> None:
        self.formats: dict[Cell, str] = {}
        self.formulas: dict[Cell, Formula] = {}

    def shown_in(self, block: Block, is_data: bool) -> Block:
        if not isinstance(block, Table):
            return block
        header, rows = list(block.header), [list(row) for row in block.rows]
        for j, name in enumerate(block.header):
            checkpoint()
            dates = [cell for row in rows if isinstance(cell := row[j], Cell) and _is_date(cell)]
            if not dates:
                continue
            header.append(f"{name}, in seconds")
            style = "yyyy-mm-dd hh:mm:ss" if any(cell.number % _DAY for cell in dates) else "yyyy-mm-dd"
            for row in rows:
                # A column of data moves whole, since formulas take it as one range.
                if isinstance(cell := row[j], Cell) and (is_data or _is_date(cell)):
                    row[j] = self._date_for(cell, style)
                    row.append(cell)
                else:
                    row.append("")
        return block._replace(header=header, rows=rows)

    def _date_for(self, seconds: Cell, style: str) -> Cell | str:
        if seconds.value is not None and not _is_date(seconds):
            return seconds.text
        date = Cell(None if seconds.value is None else seconds.number / _DAY + _DAYS_BEFORE_1970, seconds.text)
        self.formats[date], self.formulas[seconds] = style, Formula(_TO_SECONDS, date)
        return date


class _Addresses:
    """Where every cell lies."""

    def __init__(self, sheets: dict[str, list[tuple[Sequence[Cell | str], bool]]]) -> None:
        self.places = {
            cell: (name, xl_rowcol_to_cell(row, column, True, True))
            for name, lines in sheets.items()
            for row, (cells, _) in enumerate(lines)
            for column, cell in enumerate(cells)
            if isinstance(cell, Cell)
        }

    def written(self, part: Part, sheet: str) -> str:
        """As it reads on `sheet`. A figure that is in no table stands as its number."""
        if isinstance(part, Formula):
            return part.template.format(*(self.written(inner, sheet) for inner in part.parts))
        if isinstance(part, Span):
            return f"{self.written(part.cells[0], sheet)}:{self.places[part.cells[-1]][1]}"
        if not isinstance(part, Cell):
            return repr(float(part)).removesuffix(".0").upper()
        if part not in self.places:
            return self.written(part.number, sheet)
        name, address = self.places[part]
        return address if name == sheet else f"{name}!{address}"


def to_workbook(working: Working) -> bytes:
    """Each formula comes with the engine's result, for viewers that do not calculate."""
    contents: dict[str, list[Block]] = {"Solution": [Heading(1, working.title), *working.blocks], **working.sheets}
    dates = _Dates()
    sheets = {
        name: list(_lines([dates.shown_in(block, name == "Data") for block in blocks]))
        for name, blocks in contents.items()
    }
    addresses, output = _Addresses(sheets), io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:

        @cache
        def style(bold: bool, places: int | None, date: str | None = None) -> Any:
            number = f"0.{'0' * places}" if places else "General"
            return workbook.add_format({"bold": bold, "num_format": date or number})

        for name, lines in sheets.items():
            sheet, n_fixed = workbook.add_worksheet(name), 0
            width = 20 if dates.formats else 14
            sheet.set_column(0, 0, 46 if name == "Solution" else width)
            sheet.set_column(1, max(len(cells) for cells, _ in lines) + 1, width)
            for row, (cells, bold) in enumerate(lines):
                checkpoint()
                for column, entry in enumerate(cells):
                    cell = Cell.of(entry) if isinstance(entry, str) else entry
                    source = dates.formulas.get(cell, cell.formula)
                    formula = addresses.written(source, name) if source else ""
                    n_fixed += len(formula) > _LONGEST_FORMULA
                    if 0 < len(formula) <= _LONGEST_FORMULA:
                        result = "" if cell.value is None else cell.value
                        sheet.write_formula(row, column, f"={formula}", style(bold, cell.places), result)
                    elif isinstance(cell.value, float):
                        sheet.write_number(row, column, cell.value, style(bold, cell.places, dates.formats.get(cell)))
                    elif cell.value:
                        write_text(sheet, row, column, cell.value, style(bold, None))
            if n_fixed:
                note = f"{n_fixed:,} cells hold numbers, because their formulas would be too long for a spreadsheet."
                write_text(sheet, len(lines), 0, note)
    return output.getvalue()
