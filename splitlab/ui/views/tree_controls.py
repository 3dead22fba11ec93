"""The tree studio's controls, and the lines that offer a better choice."""

import numpy as np
import streamlit as st

from engine.tree.lookahead import SIZES
from splitlab.problems import counted, quoted
from splitlab.results import sizes
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds.registry import TREE_KINDS
from splitlab.results.model_kinds.trees import CLASS_WEIGHT, MAX_LEAVES
from splitlab.ui import widgets
from splitlab.ui.components.sizes import size_slider
from splitlab.ui.model_controls import control
from splitlab.ui.session import session


def controls(analysis: Analysis) -> None:
    kind, has_costs = TREE_KINDS[analysis.setup.model_name], bool(analysis.measure.costs)
    widgets.setting(
        widgets.switch, "Algorithm", "tree.algorithm", options=sorted(TREE_KINDS), label_visibility="collapsed"
    )
    for setting in kind.settings:
        if setting.is_prominent:
            control(setting, label_visibility="collapsed")
    if kind.cuts_switch and analysis.dataset.numeric:
        purpose = f"Branch on the bins from the Cuts page. Otherwise {kind.without_cuts}."
        widgets.setting(st.toggle, "On the tuned cuts", f"tree.{kind.cuts_switch}", help=purpose)
    with st.popover("Settings"):
        for setting in kind.settings:
            costs_weigh = setting is CLASS_WEIGHT and has_costs and analysis.workspace.tree.follows_costs
            if not (setting.is_prominent or setting is MAX_LEAVES or costs_weigh):
                control(setting)
        if has_costs:
            purpose = "Grow and prune on rows weighted by the costs on Compare. Otherwise they set only the threshold."
            widgets.setting(st.toggle, "Costs shape the tree", "tree.follows_costs", help=purpose)
        class_of_interest(analysis)


def class_of_interest(analysis: Analysis) -> None:
    names = list(map(str, analysis.dataset.trained_classes))
    # One of two classes is always of interest, so there the field cannot be emptied.
    clearable = {} if len(names) == 2 else {"index": None, "placeholder": "none"}
    widgets.controlled(
        st.selectbox,
        "Class of interest",
        "interest",
        analysis.interest,
        lambda name: session().set("interest", name),
        options=names,
        help="Nodes show its rate, and thresholds speak of it. By default it is the rarer of two classes.",
        **clearable,
    )


def slider(analysis: Analysis) -> None:
    """Call this last: its curve takes longest, and the tree is on the screen meanwhile."""
    names = [f"Up to {counted(size, 'leaf', 'leaves')}" for size in range(1, SIZES + 1)]
    names += ["No limit"] if TREE_KINDS[analysis.setup.model_name].can_be_unlimited else []
    size_slider(
        names,
        min(analysis.workspace.tree.max_leaves or len(names), len(names)),
        sizes.size_curve(analysis, analysis.setup),
        lambda size: session().set("tree.max_leaves", size if size <= SIZES else None),
        has_edits=bool(analysis.workspace.tree.edits),
    )


def has_advice(analysis: Analysis) -> bool:
    is_large = analysis.tree().n_leaves_ > sizes.READABLE_LEAVES
    return (is_large and not TREE_KINDS[analysis.setup.model_name].has_slider) or _overlooks(analysis)


def _overlooks(analysis: Analysis) -> bool:
    is_weighted = analysis.tree().class_weights_ is not None
    if is_weighted or sizes.overlooked_class(analysis) is None:
        return False
    return analysis.interest is not None or analysis.tree().n_leaves_ == 1


def advice(analysis: Analysis) -> None:
    """One line, and one click to a tree that is of more use."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if _overlooks(analysis):
            _offer_weights(analysis)
        else:
            _offer_small_tree(analysis)


def _offer_weights(analysis: Analysis) -> None:
    model, overlooked = analysis.tree(), sizes.overlooked_class(analysis)
    assert overlooked is not None
    name, n_rows = overlooked
    if model.n_leaves_ == 1:
        what = f"The tree is a single leaf: it says {quoted(model.classes_[model.node_classes()[0]])} for every row"
    else:
        what = f"No leaf says {quoted(name)}"
    widgets.say(f"{what}, so it finds none of the {n_rows:,} training rows of {quoted(name)}.")
    how = (
        "sets the costs on Compare, so scores become mean costs" if len(model.classes_) == 2 else "weights the classes"
    )
    purpose = f"A Compact tree in which every class counts alike. This {how}."
    st.button(
        "Use a weighted tree",
        help=purpose,
        on_click=session().update,
        args=(lambda _: sizes.with_even_classes(analysis),),
    )


def _offer_small_tree(analysis: Analysis) -> None:
    small, show, n_leaves = sizes.small_tree(analysis), analysis.measure.show, analysis.tree().n_leaves_
    if small.is_as_good:
        leads = analysis.measure.best(np.array([small.score, small.present_score])) == 1
        claim = f"These {n_leaves:,} leaves {'are not clearly' if leads else 'do no'} better than {small.max_leaves}"
        scores = f"{show(small.present_score)} against {show(small.score)}"
    else:
        claim = f"{n_leaves:,} leaves are hard to read"
        scores = f"{show(small.present_score)}, against {show(small.score)} with {small.max_leaves} leaves"
    st.markdown(f"{claim}: validated {analysis.measure.name} {scores}.")
    st.button(
        f"Use the tree of {small.max_leaves} leaves",
        on_click=session().set,
        args=("tree", sizes.compact(analysis.workspace.tree, small.max_leaves)),
    )
