"""Changes to a workspace that touch more than one field."""

import dataclasses
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from engine import Edit
from engine.inputs import kind_of
from engine.tree.models import TreeModel
from engine.tree.paths import Condition, follow
from splitlab.datasets.dataset import default_split
from splitlab.datasets.guessing import points_for, settled, with_guesses
from splitlab.datasets.orders import categories_in_order
from splitlab.datasets.preparation import as_meant
from splitlab.datasets.target_cuts import USUAL_CLASSES, cut_points, equal_counts, with_cut
from splitlab.problems import Problem, listed, quoted
from splitlab.reading.bitmaps import image_side
from splitlab.results.analysis import Analysis
from splitlab.state.workspace import (
    CutSettings,
    DataSettings,
    DropRepeats,
    KnnSettings,
    Merge,
    Rename,
    Role,
    Step,
    TreeSettings,
    TreeSetup,
    Workspace,
    with_entry,
    with_value,
)

Names = tuple[str, ...]


def with_defaults_for_table(analysis: Analysis) -> Workspace:
    """An upload starts with its guesses, its own orders and a split that suits it. Pixels share one scale already."""
    data = with_guesses(analysis.table, analysis.prepared, analysis.workspace.data, analysis.limits)
    if analysis.workspace.data.target == data.target:
        data = _with_target(analysis, data, str(data.target))
    frame = analysis.table.frame
    knn = KnnSettings(scale="none") if image_side(list(frame.columns[:-1])) else KnnSettings()
    return replace(
        analysis.workspace,
        data=replace(
            data,
            split=default_split(analysis.table),
            orders=data.orders or tuple(analysis.table.orders.items()),
        ),
        knn=knn,
    )


def with_guesses_kept(analysis: Analysis) -> Workspace:
    """Once a file is read in another way, the workspace holds the guesses for that reading."""
    return replace(analysis.workspace, data=_settled(analysis))


def _settled(analysis: Analysis) -> DataSettings:
    return settled(analysis.table, analysis.prepared, analysis.workspace.data, analysis.limits)


def _with_target(analysis: Analysis, data: DataSettings, name: str) -> DataSettings:
    column, raw = analysis.prepared.frame[name], analysis.prepared.raw_name(name)
    points = cut_points(data, raw)
    if not points and kind_of(column) == "number" and column.nunique() > analysis.limits.classes:
        points = equal_counts(column, USUAL_CLASSES)
    guesses = data.guesses and replace(data.guesses, target=None)
    return with_cut(replace(data, target=name, guesses=guesses), raw, points)


def with_target(analysis: Analysis, name: str) -> Workspace:
    """Picked or confirmed, it is no longer a guess. A number with too many values for classes is cut at once."""
    return replace(analysis.workspace, data=_with_target(analysis, _settled(analysis), name))


def with_target_cut(analysis: Analysis, how: int | str | None) -> Workspace:
    """Into so many classes of equal counts, at typed points or, with None, not at all."""
    name = analysis.dataset.target
    points = points_for(analysis.prepared, name, how) if how else ()
    data = with_target(analysis, name).data
    return replace(analysis.workspace, data=with_cut(data, analysis.prepared.raw_name(name), points))


def with_roles(analysis: Analysis, roles: dict[str, Role]) -> Workspace:
    """A column's type is settled where the file is read, so that no text is lost on the way."""
    data = _settled(analysis)
    chosen, kinds = data.roles, data.source.options.kinds
    for name, role in roles.items():
        if role == "weight":  # One column weighs the rows, and the one that did is no input.
            chosen = tuple((other, "ignored" if was == "weight" else was) for other, was in chosen)
        chosen = with_entry(chosen, name, role)
        if role != "ignored":
            kinds = with_entry(kinds, analysis.prepared.raw_name(name), "number" if role == "weight" else role)
    data = with_value(replace(data, roles=chosen, target=analysis.dataset.target), "source.options.kinds", kinds)
    changed = replace(analysis.workspace, data=data)
    if data.steps and not Analysis(changed, analysis.files, analysis.limits).prepared.frame.index.equals(
        analysis.prepared.frame.index
    ):
        raise Problem(
            f"With another type for {listed(map(quoted, roles))}, the steps under Prepare would keep other rows."
            " Undo the step, change the type, and add it again."
        )
    return changed


def with_shares(workspace: Workspace, training: int, validation: int) -> Workspace:
    """In percent of the rows. The rest test. Without validation rows, nothing is pruned on them."""
    split = replace(workspace.data.split, validation_percent=validation)
    if split.has_share:
        split = replace(split, train_percent=training + validation)
    if not validation:
        workspace = with_value(workspace, "tree.validation_pruning", "none")
    return with_value(workspace, "data.split", split)


def with_validation_rows(workspace: Workspace) -> Workspace:
    """Unless there are some, a third of the training rows."""
    split = workspace.data.split
    return with_value(
        workspace, "data.split.validation_percent", split.validation_percent or split.learning_percent // 3
    )


def with_validation_pruning(workspace: Workspace, when: str) -> Workspace:
    workspace = with_value(workspace, "tree.validation_pruning", when)
    return workspace if when == "none" else with_validation_rows(workspace)


def with_order(analysis: Analysis, name: str, order: Sequence[str]) -> Workspace:
    """Categories that `order` leaves out come last. An empty order takes the column's away."""
    full = categories_in_order(analysis.prepared, name, order) if order else None
    workspace = with_value(analysis.workspace, "data.orders", with_entry(analysis.workspace.data.orders, name, full))
    return _regrouped(workspace, name, tuple)


def with_step(analysis: Analysis, step: Step) -> Workspace:
    data, step = _settled(analysis), as_meant(analysis.prepared, step)
    if isinstance(step, DropRepeats) and data.guesses:
        target = analysis.prepared.raw_name(analysis.dataset.target)
        step = DropRepeats(tuple(name for name in data.guesses.ignored if name != target))
    workspace = replace(
        analysis.workspace, data=replace(data, steps=(*data.steps, step), target=analysis.dataset.target)
    )
    if isinstance(step, Merge) and step.column == analysis.dataset.target:
        # The old names stay listed, for when the step is undone.
        for cost in (cost for name, cost in workspace.costs if name in step.values):
            workspace = replace(workspace, costs=with_entry(workspace.costs, step.into, cost))
    if isinstance(step, Merge) and step.column in analysis.prepared.frame:
        return _merged(workspace, step, analysis.prepared.frame[step.column].value_counts().to_dict())
    return _renamed(workspace, step.column, step.to) if isinstance(step, Rename) else workspace


def without_step(workspace: Workspace, index: int) -> Workspace:
    steps, step = workspace.data.steps, workspace.data.steps[index]
    workspace = with_value(workspace, "data.steps", steps[:index] + steps[index + 1 :])
    if isinstance(step, Merge):
        return _unmerged(workspace, step)
    return _renamed(workspace, step.to, step.column) if isinstance(step, Rename) else workspace


def with_edit(workspace: Workspace, edit: Edit, model: TreeModel | None = None) -> Workspace:
    """A new edit replaces an earlier one at the same node, which in `model` may go by another path."""

    def place(other: Edit) -> object:
        return other.path if model is None else follow(model.tree_, model.columns_, other.path)

    others = tuple(other for other in workspace.tree.edits if place(other) != place(edit))
    return with_value(workspace, "tree.edits", (*others, edit))


def _with_each_edit(workspace: Workspace, change: Callable[[Edit], Edit]) -> Workspace:
    def tree(settings: TreeSettings) -> TreeSettings:
        return replace(settings, edits=tuple(map(change, settings.edits)))

    pins = tuple(replace(pin, tree=tree(pin.tree)) if isinstance(pin, TreeSetup) else pin for pin in workspace.pins)
    return replace(workspace, tree=tree(workspace.tree), pins=pins)


def _regrouped(workspace: Workspace, column: str, change: Callable[[Names], Names]) -> Workspace:
    """Change each group of a column's categories in the edits, and list it in the order that the column stores."""
    places = {name: place for place, name in enumerate(dict(workspace.data.orders).get(column, ()))}

    def group(name: str | None, before: Names | None) -> Names | None:
        if name != column or before is None:
            return before
        return tuple(sorted(set(change(before)), key=lambda category: (places.get(category, len(places)), category)))

    def step(before: Condition) -> Condition:
        return dataclasses.replace(before, among=group(before.column, before.among))

    return _with_each_edit(
        workspace,
        lambda edit: dataclasses.replace(edit, path=tuple(map(step, edit.path)), group=group(edit.column, edit.group)),
    )


def _with_names(workspace: Workspace, column: str, change: Callable[[Names], Names]) -> Workspace:
    """Change a column's order and its groups alike."""
    orders = tuple((name, change(order) if name == column else order) for name, order in workspace.data.orders)
    return _regrouped(with_value(workspace, "data.orders", orders), column, change)


def _inserted(names: Names, new: Names, before: str) -> Names:
    return tuple(dict.fromkeys(each for name in names for each in ((*new, name) if name == before else (name,))))


def _merged(workspace: Workspace, step: Merge, counts: dict) -> Workspace:
    """A new category takes the side of its commonest part. The old names stay listed, for when the step is undone."""
    if step.into in counts or not step.values:
        return workspace
    commonest = max(step.values, key=lambda name: counts.get(name, 0))

    def change(names: Names) -> Names:
        return _inserted(tuple(name for name in names if name != step.into), (step.into,), commonest)

    return _with_names(workspace, step.column, change)


def _unmerged(workspace: Workspace, step: Merge) -> Workspace:
    """Where only the merged category is listed, its parts take its place."""
    parts = tuple(name for name in step.values if name != step.into)
    return _with_names(
        workspace, step.column, lambda names: names if set(parts) & set(names) else _inserted(names, parts, step.into)
    )


def _renamed(workspace: Workspace, old: str, new: str) -> Workspace:
    def name(column: str | None) -> str | None:
        return new if column == old else column

    def pairs(items: tuple) -> tuple:
        return tuple((name(column), value) for column, value in items)

    def edit(before: Edit) -> Edit:
        path = tuple(dataclasses.replace(step, column=new) if step.column == old else step for step in before.path)
        return dataclasses.replace(before, path=path, column=name(before.column))

    def cuts(settings: CutSettings) -> CutSettings:
        return replace(settings, columns=pairs(settings.columns))

    workspace, data = _with_each_edit(workspace, edit), workspace.data
    split = replace(data.split, by=tuple(new if column == old else column for column in data.split.by))
    return replace(
        workspace,
        data=replace(data, target=name(data.target), roles=pairs(data.roles), orders=pairs(data.orders), split=split),
        cuts=cuts(workspace.cuts),
        pins=tuple(replace(pin, cuts=cuts(pin.cuts)) if isinstance(pin, TreeSetup) else pin for pin in workspace.pins),
    )
