"""A working as Markdown."""

from itertools import groupby

from engine.wording import code_span, literal
from engine.working.document import Block, Cell, Equation, Heading, Table, Working


def to_markdown(working: Working) -> str:
    paragraphs = [f"# {working.title}"]
    for are_equations, blocks in groupby(working.blocks, lambda block: isinstance(block, Equation)):
        paragraphs.append(("\n" if are_equations else "\n\n").join(map(_block, blocks)))
    return "\n\n".join(paragraphs) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return " ".join(filter(None, ["#" * block.level, block.lead, block.name and code_span(block.name)]))
    if isinstance(block, Equation):
        return f"    {' '.join(block.label.splitlines())}\n      {block.line}"
    return _table(block) if isinstance(block, Table) else literal(block)


def _table(table: Table) -> str:
    columns = range(table.n_printed)
    sides = ["--:" if any(_is_number(row[j]) for row in table.rows) else "---" for j in columns]
    header, *rows = ([_cell(row[j]) for j in columns] for row in [table.header, *table.rows])
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, sides, *rows])


def _is_number(cell: Cell | str) -> bool:
    return isinstance(cell, Cell) and isinstance(cell.value, float)


def _cell(cell: Cell | str) -> str:
    if isinstance(cell, Cell) and isinstance(cell.value, str):
        return code_span(cell.text).replace("|", "\\|")
    return literal(cell if isinstance(cell, str) else cell.text).replace("|", "\\|")
