"""A person's edits of a tree, in words."""

from engine import Edit
from engine.encoding import Column
from engine.tree.models import TreeModel
from engine.tree.paths import Condition, rule_of
from engine.wording import show_condition, show_rule, show_test


def edit_text(model: TreeModel, edit: Edit) -> str:
    column = next((column for column in model.columns_ if column.name == edit.column), None)
    action = "a leaf" if edit.column is None else f"a split on {_test_text(edit, column)}"
    place = f"where {show_rule(model.columns_, rule_of(edit.path))}" if edit.path else "at the root"
    if edit in model.inactive_edits_:
        return f"Inactive, because its place or its test no longer exists: {action} {place}."
    return f"By hand: {action} {place}."


def _test_text(edit: Edit, column: Column | None) -> str | None:
    """A group goes by the side that the person named, without the categories that have gone since."""
    if column is None or not edit.fits(column):
        return edit.column
    if edit.group is None:
        return show_test(column, edit.test_on(column))
    among = tuple(filter(set(edit.group).__contains__, column.categories))
    return show_condition(column, Condition(column.name, among=among or edit.group))
