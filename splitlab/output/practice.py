"""An exercise as HTML: its table, its tree so far, and the sheet and the key to print."""

from collections.abc import Collection, Sequence

from engine.practice.neighbours import NeighboursExercise
from engine.practice.questions import TIE, Path, Question, shown
from splitlab.output import markup
from splitlab.output.markup import escape
from splitlab.results.practice import Exercise

_PRINT = (
    "body{font:11pt/1.4 system-ui,sans-serif;max-width:46rem;margin:2rem auto;padding:0 1rem}"
    "table{border-collapse:collapse}td,th{border:1px solid #999;padding:.15rem .6rem;text-align:left}"
    "ol>li{break-inside:avoid;margin:.6rem 0}.space li{min-height:3.5cm}@page{margin:18mm}"
)


def table_html(exercise: Exercise, strong: Collection[int] = ()) -> str:
    table = exercise.table
    header = ["Row", *table.columns, table.target, *(["Count"] if table.counts else [])]
    rows = [
        [str(place + 1), *map(shown, row), table.labels[place], *([shown(table.counts[place])] if table.counts else [])]
        for place, row in enumerate(table.rows)
    ]
    if isinstance(exercise, NeighboursExercise):
        return markup.table(header, [["New", *map(shown, exercise.query), "?"], *rows], strong=[r + 1 for r in strong])
    return markup.table(header, rows, strong=strong if len(strong) < len(rows) else ())


def tree_html(done: Sequence[Question]) -> str:
    """Nested lists, or nothing before the first split."""
    nodes = dict(node for question in done for node in question.grown)

    def below(parent: Path) -> str:
        items = "".join(
            f"<li>{escape(' = '.join(path[-1]))}{below(path) or f' → <b>{escape(ending)}</b>'}</li>"
            for path, ending in nodes.items()
            if path[:-1] == parent
        )
        return f"<ul>{items}</ul>" if items else ""

    return below(())


def sheet(title: str, exercise: Exercise) -> str:
    """It lists no later question, since that would give away an earlier answer."""
    if isinstance(exercise, NeighboursExercise):
        tasks = ["Scale the numbers.", "Measure each row's distance from the new row.", "Rank the rows, and vote."]
    else:
        tasks = [
            f"Find the root's impurity ({exercise.impurity.name}).",
            f"Find each column's {exercise.score_name}, and choose the split.",
            "Do the same at each node whose classes are mixed and that a column can divide.",
            "Draw the tree.",
        ]
    items = "".join(f"<li>{escape(task)}</li>" for task in tasks)
    return _document(title, exercise, f'<p>Show your working, to three decimals.</p><ol class="space">{items}</ol>')


def key(title: str, exercise: Exercise) -> str:
    questions, items = exercise.questions(), []
    for question in questions:
        others = [question.options[place] for place in question.accepted if place != question.taken]
        lines = [*question.working, *(f"Equally right: {other}." for other in others)]
        slips = [f"{shown(value)} if you {slip}" for slip, value in question.slips if abs(value - question.value) > TIE]
        small = f"<br><small>Slips: {escape('; '.join(slips))}.</small>" if slips else ""
        heading = escape(f"{question.name}: {question.answer}")
        items.append(f"<li><b>{heading}</b><br>{'<br>'.join(map(escape, lines))}{small}</li>")
    return _document(f"Key. {title}", exercise, f"{tree_html(questions)}<ol>{''.join(items)}</ol>")


def _document(title: str, exercise: Exercise, body: str) -> str:
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{_PRINT}</style>'
        f"<h1>{escape(title)}</h1><p>{escape(exercise.task)}</p>{table_html(exercise)}{body}</html>"
    )
