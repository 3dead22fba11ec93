"""Changes to a workspace that touch more than one field."""

import dataclasses

from msgspec.structs import replace

from engine import Edit
from splitlab.datasets.dataset import default_split, guess_target
from splitlab.datasets.preparation import as_meant
from splitlab.problems import Problem, listed, quoted
from splitlab.reading.bitmaps import image_side
from splitlab.results.analysis import Analysis
from splitlab.state.workspace import (
    CutSettings,
    DataSettings,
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


def with_defaults_for_table(analysis: Analysis) -> Workspace:
    """A new upload starts with the split that suits it. Pixels share one scale already."""
    data: DataSettings = analysis.workspace.data
    frame = analysis.table.frame
    knn = KnnSettings(scale="none") if image_side(list(frame.columns[:-1])) else KnnSettings()
    return replace(
        analysis.workspace,
        data=replace(data, split=default_split(analysis.table), target=data.target or guess_target(frame)),
        knn=knn,
    )


def with_roles(analysis: Analysis, roles: dict[str, Role]) -> Workspace:
    """A column's type is settled where the file is read, so that no text is lost on the way."""
    data = analysis.workspace.data
    chosen, kinds = data.roles, data.source.options.kinds
    for name, role in roles.items():
        chosen = with_entry(chosen, name, role)
        if role != "ignored":
            kinds = with_entry(kinds, analysis.prepared.raw_name(name), role)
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


def with_step(analysis: Analysis, step: Step) -> Workspace:
    data, step = analysis.workspace.data, as_meant(analysis.prepared, step)
    workspace = replace(
        analysis.workspace, data=replace(data, steps=(*data.steps, step), target=analysis.dataset.target)
    )
    if isinstance(step, Merge) and step.column == analysis.dataset.target:
        # The old names stay listed, for when the step is undone.
        for cost in (cost for name, cost in workspace.costs if name in step.values):
            workspace = replace(workspace, costs=with_entry(workspace.costs, step.into, cost))
    return _renamed(workspace, step.column, step.to) if isinstance(step, Rename) else workspace


def without_step(workspace: Workspace, index: int) -> Workspace:
    steps, step = workspace.data.steps, workspace.data.steps[index]
    workspace = with_value(workspace, "data.steps", steps[:index] + steps[index + 1 :])
    return _renamed(workspace, step.to, step.column) if isinstance(step, Rename) else workspace


def with_edit(workspace: Workspace, edit: Edit) -> Workspace:
    """A new edit replaces an earlier one at the same node."""
    others = tuple(other for other in workspace.tree.edits if other.path != edit.path)
    return with_value(workspace, "tree.edits", (*others, edit))


def _renamed(workspace: Workspace, old: str, new: str) -> Workspace:
    def name(column: str | None) -> str | None:
        return new if column == old else column

    def pairs(items: tuple) -> tuple:
        return tuple((name(column), value) for column, value in items)

    def edit(before: Edit) -> Edit:
        path = tuple(dataclasses.replace(step, column=new) if step.column == old else step for step in before.path)
        return Edit(path, name(before.column), before.threshold)

    def tree(settings: TreeSettings) -> TreeSettings:
        return replace(settings, edits=tuple(map(edit, settings.edits)))

    def cuts(settings: CutSettings) -> CutSettings:
        return replace(settings, columns=pairs(settings.columns))

    return replace(
        workspace,
        data=replace(workspace.data, target=name(workspace.data.target), roles=pairs(workspace.data.roles)),
        cuts=cuts(workspace.cuts),
        tree=tree(workspace.tree),
        pins=tuple(
            TreeSetup(tree(pin.tree), cuts(pin.cuts)) if isinstance(pin, TreeSetup) else pin for pin in workspace.pins
        ),
    )
