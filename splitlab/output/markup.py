"""Small pieces of HTML for the pages and the report. Every text is escaped here."""

import html
import re
from collections.abc import Collection, Iterable, Sequence

from engine.arrays import Array
from engine.wording import show_weight
from splitlab.datasets.orders import class_order

_FIGURE = re.compile(r"[-+]?[\d,.]+( ?(%|ms|s))?( to [\d.]+%)?|No result|")
# What may scroll takes the focus, so that the arrow keys can move it. A short list never scrolls.
_SCROLLS = 'tabindex="0"'
_FEW = 10


def escape(text: object) -> str:
    return html.escape(str(text))


def _cell_text(cell: object) -> str:
    """Any number that is not text yet counts rows."""
    return show_weight(cell) if isinstance(cell, int | float) else str(cell)


def table(
    header: Sequence[object],
    rows: Iterable[Sequence[object]],
    *,
    strong: Collection[int] = (),
    remarks: Sequence[str] = (),
) -> str:
    """Columns of figures stand to the right. `strong` names rows to stress; `remarks` go under the first cells."""
    cells = [[_cell_text(cell) for cell in row] for row in rows]
    styles = [
        ' class="figure"' if j > 0 and all(_FIGURE.fullmatch(row[j]) for row in cells) else ""
        for j in range(len(header))
    ]

    def line(tag: str, row: Sequence[object], stress: bool = False, remark: str = "") -> str:
        shown = [escape(cell) for cell in row]
        shown[0] += f"<small>{escape(remark)}</small>" if remark else ""
        inner = "".join(f"<{tag}{style}>{cell}</{tag}>" for cell, style in zip(shown, styles, strict=True))
        return f'<tr class="strong">{inner}</tr>' if stress else f"<tr>{inner}</tr>"

    body = "".join(
        line("td", row, number in strong, remarks[number] if remarks else "") for number, row in enumerate(cells)
    )
    content = f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
    return f'<div class="splitlab-table" {_SCROLLS}>{content}</div>'


def legend(classes: Array, colours: Sequence[str]) -> str:
    items = (f'<span><i style="background:{colours[k]}"></i>{escape(classes[k])}</span>' for k in class_order(classes))
    return f'<div class="splitlab-legend" {_SCROLLS if len(classes) > _FEW else ""}>{"".join(items)}</div>'


def bars(labels: Iterable[object], values: Sequence[float], colours: Sequence[str], number_format: str = ",") -> str:
    rows = (
        f'<dt>{escape(label)}</dt><dd><i style="width:{0.75 * value / max(values):.1%};background:{colour}"></i>'
        f"{value:{number_format}}</dd>"
        for label, value, colour in zip(labels, values, colours, strict=True)
    )
    return f'<dl class="splitlab-bars" {_SCROLLS if len(values) > _FEW else ""}>{"".join(rows)}</dl>'


def figures(items: Iterable[tuple[str, str, str]]) -> str:
    """A row of (name, value, remark)."""
    cells = (
        f"<div><dt>{escape(name)}</dt><dd><b>{escape(value)}</b> <small>{escape(remark)}</small></dd></div>"
        for name, value, remark in items
    )
    return f'<dl class="splitlab-figures">{"".join(cells)}</dl>'
