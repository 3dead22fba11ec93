"""The rows that `splitlab train` learns from, and what it says of them."""

from collections.abc import Sequence

from splitlab.datasets.dataset import Dataset, TooManyClasses, build_dataset
from splitlab.datasets.guessing import points_for, ranked_targets, with_guesses
from splitlab.datasets.orders import class_sizes
from splitlab.datasets.preparation import Prepared, prepare
from splitlab.datasets.target_cuts import with_cut
from splitlab.limits import LOCAL
from splitlab.problems import Problem, listed, quoted
from splitlab.reading import Table
from splitlab.state.workspace import DataSettings, Role, Split


def training_rows(
    table: Table, target: str | None, ignored: Sequence[str], cut: int | str | None, weight: str | None = None
) -> tuple[Dataset, list[str]]:
    """`cut` is a number of classes, or typed points."""
    prepared = prepare(table, ())
    roles: dict[str, Role] = dict.fromkeys(ignored, "ignored")
    if weight is not None:
        roles[weight] = "weight"
    candidates = Prepared(prepared.frame.drop(columns=[n for n in roles if n != target]), prepared.recipes)
    data = DataSettings(
        target=target,
        roles=tuple(roles.items()),
        split=Split("all" if table.is_test is None else "file"),
    )
    if candidates.frame.columns.empty:
        raise Problem("Every column is ignored. Keep the target, and something to predict it from.")
    data = with_guesses(table, candidates, data, LOCAL)
    assert data.target is not None
    if cut is not None:
        data = with_cut(data, data.target, points_for(prepared, data.target, cut))
    try:
        dataset = build_dataset(table, prepared, data, LOCAL)
    except TooManyClasses as problem:
        raise Problem(f"{problem} Pass --classes N or --cut-at POINTS." if problem.can_be_cut else problem) from None

    notes = []
    classes = listed(
        (f"{quoted(name)} ({size:,})" for name, size in class_sizes(dataset.classes, dataset.train.labels)), 10
    )
    if dataset.is_guess and data.guesses:
        others = [name for name in ranked_targets(table, candidates, data.guesses, LOCAL) if name != dataset.target]
        runners_up = f" Runners-up: {listed(map(quoted, others))}." if others else ""
        notes.append(
            f"Guessed that the target is {quoted(dataset.target)}.{runners_up} Pass --target COLUMN to choose."
        )
    if dataset.target_cuts:
        hint = " Pass --classes N or --cut-at POINTS to change that." if cut is None else ""
        notes.append(f"Cut {quoted(dataset.target)} into the classes {classes}.{hint}")
    if dataset.weight_column is not None:
        notes.append(f"Column {quoted(dataset.weight_column)} weighs the rows. KNN ignores it.")
    return dataset, notes + dataset.notes + [f"Ignored {quoted(name)}. {why}" for name, why in dataset.reasons.items()]
