"""The Rules page: a tree's leaves or the simplified set, as sentences with their figures."""

import streamlit as st

from engine import RuleSet
from engine.tree.models import TreeModel
from splitlab.output import markup
from splitlab.output.headline import score_figures
from splitlab.output.palette import class_colours
from splitlab.output.rule_figures import how_to_read, one_class_warning
from splitlab.output.spreadsheets import to_xlsx
from splitlab.problems import counted
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds.registry import BY_KEY, kind_of, kind_of_model
from splitlab.results.rule_table import ORDERS, PARTS, RuleTable
from splitlab.state.workspace import MODEL_FILE, Setup
from splitlab.ui import widgets
from splitlab.ui.components.rules import rules_table
from splitlab.ui.model_controls import control
from splitlab.ui.session import session
from splitlab.ui.views.exports import offer, sql_target
from splitlab.ui.views.tree_controls import class_of_interest

_SHOWN_RULES = 100
_MOST_PREVIEWED = 2500


def source_switch(analysis: Analysis) -> str:
    """The key of the section whose model is shown, or `MODEL_FILE`. The choice is the one that Predict has too."""
    labels = {"tree": "The tree's leaves", "rules": "Simplified set"}
    if isinstance(analysis.loaded_model(), TreeModel | RuleSet):
        labels[MODEL_FILE] = "Model file"
    return widgets.keyed_choice(widgets.switch, "Rules of", "model", labels, label_visibility="collapsed")


def controls(analysis: Analysis, *, is_set: bool) -> None:
    most, class_weight = BY_KEY["rules"].settings
    if is_set:
        st.markdown(most.label, width="content")
        control(most, label_visibility="collapsed", width=140)
    with st.popover("Settings"):
        if is_set and not analysis.measure.costs:
            control(class_weight)
        elif is_set:
            st.caption("The classes are weighted by the costs on Compare.")
        class_of_interest(analysis)


def downloads(table: RuleTable) -> None:
    widgets.download("Download workbook", "rules.xlsx", lambda: to_xlsx(table.frame()), type="primary")


def figures(analysis: Analysis, setup: Setup, table: RuleTable) -> None:
    size = "Rules", f"{kind_of(setup).count(table.listing.model):,}", "and a default"
    if not table.listing.is_ordered:
        size = "Leaves", size[1], f"of the {setup.model_name} tree"
    st.html(markup.figures([size, *score_figures(analysis, *analysis.scores(setup), "Cross-validated")]))


def sentences(analysis: Analysis, table: RuleTable) -> None:
    saved, picked = session().chosen("rule order"), _picked(table)
    is_valid = isinstance(saved, list | tuple) and len(saved) == 2 and saved[0] in ORDERS
    default = ("number", False) if table.listing.is_ordered else ("training rows", True)
    order = (saved[0], bool(saved[1])) if is_valid and saved[0].split()[0] in ("number", *table.tallies) else default
    ranked = table.in_order(order[0], falling=order[1])
    with st.container():
        if warning := one_class_warning(table):
            widgets.say(warning, st.warning)
    rules_table(
        table,
        ranked[:_SHOWN_RULES].tolist(),
        class_colours(table.listing.model.classes_, analysis.dataset.classes),
        order,
        None if picked is None else picked + 1,
        lambda new: session().choose("rule order", tuple(new)),
        lambda number: session().choose("rule", table.listing.sentence(number - 1)),
    )
    cut = f"These are the first {_SHOWN_RULES} of {len(ranked):,} in this order; the workbook has them all. "
    n_empty = len(table.listing.rules) - len(ranked)
    empty = f"Left out: {counted(n_empty, 'leaf', 'leaves')} without rows. " if n_empty else ""
    widgets.remark((cut if len(ranked) > _SHOWN_RULES else "") + empty + how_to_read(table))


def _picked(table: RuleTable) -> int | None:
    """The view keeps the rule's words, so that a change of model never selects another rule."""
    words = session().chosen("rule")
    return next((place for place in table.reached.tolist() if table.listing.sentence(place) == words), None)


def rows(analysis: Analysis, table: RuleTable) -> None:
    if (place := _picked(table)) is None:
        st.caption("Click a rule to see its rows.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        labels = {part: PARTS[part] for part in table.places}
        part = widgets.keyed_choice(widgets.switch, "Rows", "rule rows", labels, label_visibility="collapsed")
        found = analysis.dataset.parts[part].take(table.places[part] == place)
        widgets.table_downloads("These rows", f"rule-{place + 1}", lambda: found.table().reset_index(), len(found))
    widgets.remark(f"{counted(len(found), 'row')} under rule {place + 1}: {table.listing.sentence(place)}")
    widgets.rows(found.table())


def exports(model: TreeModel | RuleSet) -> None:
    stem, target = kind_of_model(model).section, ("data", "sqlite")
    formats = {
        "text": ("Text", "rules.txt", model.to_rules),
        "json": ("JSON", f"{stem}.json", model.to_json),
        "python": ("Python", f"{stem}.py", model.to_python),
        "sql": ("SQL", f"{stem}.sql", lambda: model.to_sql(*target)),
    }
    with (bar := st.container(horizontal=True, vertical_alignment="bottom")):
        labels = {key: label for key, (label, _, _) in formats.items()}
        name = widgets.keyed_choice(widgets.switch, "Format", "rules export", labels, label_visibility="collapsed")
        if name == "sql":
            target = sql_target()
    _, file_name, make = formats[name]
    offer(bar, file_name, make, is_previewed=kind_of_model(model).count(model) <= _MOST_PREVIEWED)
