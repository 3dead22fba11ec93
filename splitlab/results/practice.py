"""The exercise that the view's choices describe, and how far the student has come. A link may hold any value."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import pandas as pd

from engine.practice.checking import Verdict, check
from engine.practice.generating import COLUMNS, ROWS, neighbours_exercise, tree_exercise
from engine.practice.neighbours import NeighboursExercise
from engine.practice.questions import TIE, Cell, Question, Table
from engine.practice.tree import TreeExercise
from splitlab.problems import Problem, quoted
from splitlab.results.analysis import Analysis
from splitlab.results.cache import remember
from splitlab.state.samples import sample_workspace
from splitlab.state.sharing import to_token, token_with_files
from splitlab.state.workspace import View, Workspace

Exercise = TreeExercise | NeighboursExercise
PROGRESS, SEED, OWN_SEED = "practice progress", "practice seed", "own"
SEEDS = range(1, 1_000_000)
METHODS = {
    "gain": "Tree by information gain",
    "gain_ratio": "Tree by gain ratio",
    "gini": "Tree by Gini",
    "error": "Tree by error",
    "euclidean": "KNN, Euclidean",
    "manhattan": "KNN, Manhattan",
}
SOURCES = {"weather": "Weather", "contact-lenses": "Contact lenses", "table": "The table in use", "new": "Generated"}
AMONG: dict[str, Any] = {
    "method": list(METHODS),
    "source": list(SOURCES),
    "seed": SEEDS,
    "rows": ROWS,
    "columns": COLUMNS,
    "k": range(1, 6),
}
MOST_ROWS, MOST_COLUMNS, MOST_BRANCHES = 30, 6, 5


@dataclass(frozen=True)
class Plan:
    method: str = "gain"
    source: str = "weather"
    seed: int = 1
    rows: int = 10
    columns: int = 3
    k: int = 3

    @classmethod
    def of(cls, workspace: Workspace) -> "Plan":
        choices = dict(workspace.view.choices)
        saved: dict[str, Any] = {name: choices.get(f"practice {name}") for name in AMONG}
        return cls(
            **{name: value for name, value in saved.items() if type(value) in (int, str) and value in AMONG[name]}
        )

    @property
    def is_tree(self) -> bool:
        return self.method not in ("euclidean", "manhattan")

    @property
    def title(self) -> str:
        return f"{METHODS[self.method]}: " + (f"exercise {self.seed}" if self.source == "new" else SOURCES[self.source])


def exercise_of(analysis: Analysis, plan: Plan) -> Exercise:
    def generated() -> Exercise:
        if plan.is_tree:
            return tree_exercise(plan.seed, plan.rows, plan.columns, plan.method)
        return neighbours_exercise(plan.seed, plan.rows, plan.columns, plan.k, plan.method)

    if plan.source == "new":
        return remember(("practice", plan), generated)
    owner = analysis if plan.source == "table" else Analysis(sample_workspace(plan.source), {}, analysis.limits)
    table = owner.cached(("practice", plan.is_tree), lambda: _small_table(owner, plan.is_tree))
    if plan.is_tree:
        return TreeExercise(table, plan.method)
    known = replace(table, rows=table.rows[:-1], labels=table.labels[:-1])
    return NeighboursExercise(known, table.rows[-1], plan.k, plan.method)


def _small_table(analysis: Analysis, for_tree: bool) -> Table:
    """All the file's rows, however they are split."""
    dataset, method = analysis.dataset, analysis.workspace.data.split.method
    parts = [dataset.train] if method == "all" else [dataset.train, dataset.validation]
    parts += [] if method in ("all", "file") else [dataset.test]
    parts = [part for part in parts if len(part)]
    if sum(map(len, parts)) > MOST_ROWS or len(dataset.features) > MOST_COLUMNS:
        raise Problem(
            f"The table in use is too large to work by hand: the limit is {MOST_ROWS} rows and {MOST_COLUMNS} input"
            " columns. Choose another table above."
        )
    frame = pd.concat([part.X for part in parts]).sort_index()
    labels = pd.concat([part.y for part in parts]).sort_index()
    counts = None
    if dataset.weight_column:
        if not for_tree:
            raise Problem("KNN gives each row one vote, so it cannot use a column of weights. Practise a tree instead.")
        counts = tuple(pd.concat([pd.Series(part.weights, part.X.index, float) for part in parts]).sort_index())
    columns: list[list[Cell]] = []
    for name in dataset.features:
        cells, role = frame[name], dataset.roles[name]
        if cells.isna().any():
            raise Problem(f"{quoted(name)} has blanks. Fill them or ignore the column, on the Data page.")
        if role == "date" or (for_tree and role == "number" and cells.nunique() > MOST_BRANCHES):
            raise Problem(
                f"{quoted(name)} would need thresholds, and a tree here has one branch for each value."
                " On the Data page, ignore the column or make it a category. If it holds counts, make it the weight."
            )
        if role == "number" and ((cells - cells.round(4)).abs() > TIE).any():
            raise Problem(f"{quoted(name)} has more than four decimals, too many to work by hand. Round it first.")
        columns.append([float(cell) if role == "number" else str(cell) for cell in cells])
    rows = tuple(zip(*columns, strict=True))
    return Table(tuple(dataset.features), rows, dataset.target, tuple(map(str, labels)), counts)


@dataclass(frozen=True)
class Progress:
    """`typed` is the last answer: to the present question, or to the one before if it `was_right`."""

    exercise: int
    done: int = 0
    picks: tuple[int, ...] = ()
    steps: int = 0
    typed: str | None = None
    was_right: bool = False


class Attempt:
    def __init__(self, exercise: Exercise, saved: object) -> None:
        self.exercise, mark = exercise, zlib.crc32(repr(exercise).encode())
        try:
            progress = msgspec.json.decode(str(saved), type=Progress)
        except (msgspec.DecodeError, UnicodeError):
            progress = Progress(mark)
        self.progress = progress if progress.exercise == mark else Progress(mark)
        picks = self.progress.picks
        self.questions: list[Question] = remember(("practice", exercise, picks), lambda: exercise.questions(picks))
        self.done = self.questions[: max(self.progress.done, 0)]
        self.present = next(iter(self.questions[len(self.done) :]), None)

    @property
    def is_begun(self) -> bool:
        return self.progress != Progress(self.progress.exercise)

    @property
    def working(self) -> tuple[str, ...]:
        return self.present.working[: max(self.progress.steps, 0)] if self.present else ()

    @property
    def verdict(self) -> Verdict | None:
        asked = self.done[-1] if self.progress.was_right and self.done else self.present
        return check(asked, self.progress.typed) if asked and self.progress.typed is not None else None

    def answered(self, text: str) -> str:
        """The progress to save after this answer."""
        progress = replace(self.progress, typed=text, was_right=False)
        if self.present and (verdict := check(self.present, text)).kind == "right":
            earlier = tuple(question.taken for question in self.done if question.options)
            picks = earlier if verdict.pick is None else (*earlier, verdict.pick)
            progress = Progress(progress.exercise, len(self.done) + 1, picks, 0, text, True)
        return msgspec.json.encode(progress).decode()

    def helped(self) -> str:
        """The progress to save when one more step of the working is asked for. Of verdicts, only a slip still helps."""
        typed = self.progress.typed if self.verdict and self.verdict.kind == "slip" else None
        progress = replace(self.progress, steps=len(self.working) + 1, typed=typed, was_right=False)
        return msgspec.json.encode(progress).decode()


def class_token(analysis: Analysis, plan: Plan, each_their_own: bool = False) -> str | None:
    """A link's token with the exercise and no answers. None if the table does not fit in a link."""
    values = vars(plan) | ({"source": "new", "seed": OWN_SEED} if each_their_own else {})
    view = View(choices=tuple((f"practice {name}", value) for name, value in values.items()))
    if values["source"] != "table":
        return to_token(Workspace(view=view))
    return token_with_files(Workspace(analysis.workspace.in_use().data, view=view), analysis.files, analysis.limits)
