"""The three parts of a table side by side, and pruning on the validation rows."""

from functools import partial

import streamlit as st

from engine.tree.decisions import Decision, decisions
from engine.tree.models import TreeModel
from engine.tree.paths import Path, rule_of
from engine.wording import show_rule, show_weight
from splitlab.output import markup
from splitlab.problems import counted
from splitlab.results.analysis import Analysis
from splitlab.results.parts import Part
from splitlab.ui import widgets
from splitlab.ui.actions import with_validation_pruning, with_validation_rows
from splitlab.ui.components import confusion_matrix
from splitlab.ui.session import session
from splitlab.ui.views.scores import chosen_cell

_SIDE_BY_SIDE_CLASSES = 5
_MOST_DECISIONS = 200
_NAMED_STEPS = 3
_WHEN = {
    "none": "Off",
    "before": "Before growth",
    "after": "After growth",
    "after, keeping ties": "After, keeping ties",
}
_HOW = {
    "none": "Validation rows can judge each split: it stays only if it gets more of them right than a leaf would.",
    "before": "Pre-pruning. From the root down, a split is made only if its branches get more validation rows right.",
    "after": "Reduced-error pruning. From the leaves up, a split stays only if it gets more validation rows right.",
    "after, keeping ties": "From the leaves up, a split goes only if a leaf gets more validation rows right.",
}


def side_by_side(analysis: Analysis, parts: list[Part]) -> None:
    measure, n_classes, opened = analysis.measure, len(analysis.dataset.classes), session().chosen("part")
    cell = chosen_cell("part cell", n_classes)

    def pick(key: str, picked: list[int]) -> None:
        session().choose("part", key)
        session().choose("part cell", tuple(picked))

    places = st.columns(3) if n_classes <= _SIDE_BY_SIDE_CLASSES else [st.container() for _ in parts]
    for place, part in zip(places, parts, strict=False):
        scores, title = part.scores, f"{part.key.capitalize()} {measure.name}"
        errors = f"{counted(scores.n_mistakes, 'error')} in {show_weight(scores.n_rows)}"
        with place:
            st.html(markup.figures([(title, measure.show(measure.of(scores)), errors)]))
            selected = cell if opened == part.key else None
            confusion_matrix(scores.classes, scores.confusion, f"matrix-{part.key}", selected, partial(pick, part.key))
            st.caption(part.remark)
    for part in parts:
        if cell and opened == part.key and len(found := part.scores.cell(*cell)):
            actual, predicted = part.scores.classes[cell]
            widgets.remark(f"{counted(len(found), f'{part.key} row')} of {actual} predicted as {predicted}.")
            widgets.rows(part.rows.take(found).table(), height=200)
    if not analysis.has_validation_rows:
        _offer_rows()


def _offer_rows() -> None:
    st.button(
        "Set validation rows aside",
        on_click=session().update,
        args=(with_validation_rows,),
        help="A third of the training rows. The test rows stay the same. Change the share on the Data page.",
    )


def pruning(analysis: Analysis) -> None:
    when, model = analysis.workspace.tree.validation_pruning, analysis.tree()
    widgets.controlled(
        widgets.switch,
        "Prune on the validation rows",
        "tree.validation_pruning",
        when,
        lambda new: session().update(lambda workspace: with_validation_pruning(workspace, new)),
        options=list(_WHEN),
        format_func=_WHEN.get,
    )
    st.caption(_HOW[when] + ("" if analysis.has_validation_rows else " It sets a third of the training rows aside."))
    if when == "none":
        return
    if not analysis.has_validation_rows:
        _offer_rows()
        return
    found = decisions(model, _MOST_DECISIONS + 1)
    if not found:
        st.caption("The tree has no split for the validation rows to judge.")
        return
    header = ["Node", "Split", "Class as a leaf", "Validation rows", "Wrong as a leaf", "Wrong with the split"]
    header += ["Decision", *(["Whole tree right"] if found[0].accuracy else [])]
    shown = found[:_MOST_DECISIONS]
    with st.container(height=420 if len(shown) > 10 else "content", border=False):
        widgets.table(header, [_cells(model, decision, when) for decision in shown])
    for note in _notes(analysis, is_cut_short=len(found) > len(shown)):
        st.caption(note)


def _node_name(model: TreeModel, path: Path) -> str:
    if len(path) > _NAMED_STEPS:
        return f"Depth {len(path)}: … {show_rule(model.columns_, rule_of(path[-1:]))}"
    return show_rule(model.columns_, rule_of(path)) if path else "The root"


def _cells(model: TreeModel, decision: Decision, when: str) -> list[object]:
    kept, cut = ("split", "stop") if when == "before" else ("keep", "remove")
    cells = [
        _node_name(model, decision.path),
        decision.test,
        str(decision.label),
        decision.n_rows,
        decision.errors_as_leaf,
        decision.errors_with_split,
        kept if decision.is_kept else cut,
    ]
    return [*cells, "{:.1%}\xa0→\xa0{:.1%}".format(*decision.accuracy)] if decision.accuracy else cells


def _notes(analysis: Analysis, *, is_cut_short: bool) -> list[str]:
    model, tree = analysis.tree(), analysis.workspace.tree
    notes = {
        f"These are the first {_MOST_DECISIONS} decisions. Each node's is under Why.": is_cut_short,
        "C4.5's own pruning comes first. To use the validation rows alone, switch off Prune under Settings.": (
            tree.algorithm == "C4.5" and tree.prune
        ),
        "Rows count by the weight of their class.": model.class_weights_ is not None,
        "The decision threshold plays no part in pruning.": model.threshold is not None
        and model.class_weights_ is None,
    }
    return [note for note, applies in notes.items() if applies]
