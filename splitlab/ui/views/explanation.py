"""Why one row gets its class: its way through a tree, its rule, or its neighbours."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from engine import KNN, RuleSet
from engine.encoding import Column
from engine.estimator import Classifier
from engine.knn.explanation import blanks_of
from engine.knn.worked_solution import check_workable, knn_working
from engine.rules.listing import RuleListing
from engine.tree.explanation import alternatives, journey
from engine.tree.models import TreeModel
from engine.tree.paths import rule_of
from engine.wording import show_rule, show_value
from splitlab.output import markup
from splitlab.output.palette import class_colours
from splitlab.output.tree_picture import interest_of
from splitlab.output.worked import fragment
from splitlab.problems import listed, quoted
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds.registry import explanation_of
from splitlab.results.profile import Profile
from splitlab.ui import widgets
from splitlab.ui.charts import models as charts
from splitlab.ui.components import tree_viewer
from splitlab.ui.session import session
from splitlab.ui.views.explore import images
from splitlab.ui.views.exports import offer_working

_SHOWN_COLUMNS = 12
_SHOWN_LEAVES = 5
_WORKED_ROWS = 30


def explain(
    analysis: Analysis, model: Classifier, row: pd.DataFrame, key: str, *, is_training_row: bool = False
) -> None:
    _EXPLANATIONS[explanation_of(model)](analysis, model, row, key, is_training_row)


def _verdict_alone(analysis: Analysis, model: Classifier, row: pd.DataFrame, key: str, is_training_row: bool) -> None:
    chosen, probabilities = model.judge(row)
    _verdict(analysis, model, int(chosen[0]), probabilities[0])


def _unknown(columns: list[Column]) -> str:
    return f"The value of {listed(quoted(column.name) for column in columns)} is missing or was never seen in training"


def _verdict(analysis: Analysis, model: Classifier, chosen: int, probabilities: np.ndarray) -> None:
    def percent(share: float) -> str:
        """As fine as the threshold beside it, and 100% only if it is."""
        text = f"{share:.0%}" if model.threshold is None else f"{share:.1%}"
        return "almost 100%" if text.startswith("100") and share < 1 - 1e-9 else text

    shares = [
        f"{percent(probabilities[i])} for {model.classes_[i]}"
        for i in np.argsort(-probabilities, kind="stable")[:4]
        if probabilities[i] >= 0.005 or i == chosen
    ]
    if model.threshold is None:
        rule = ""
    elif str(model.classes_[0]) == interest_of(analysis, model):
        rule = f"; {model.classes_[0]} needs at least {1 - model.threshold:.1%}"
    else:
        rule = f"; {model.classes_[1]} needs over {model.threshold:.1%}"
    st.html(markup.figures([("Prediction", str(model.classes_[chosen]), ", ".join(shares) + rule)]))


def _why_outweighed(model: TreeModel | RuleSet, chosen: int, shares: np.ndarray) -> None:
    weights, likeliest = model.class_weights_, int(shares.argmax())
    if weights is None or model.threshold is not None or shares[chosen] >= shares[likeliest]:
        return
    won, lost = (f"{shares[i]:.1%} × {weights[i]:.3g} = {shares[i] * weights[i]:.3g}" for i in (chosen, likeliest))
    widgets.say(
        f"{model.classes_[chosen]} wins with the smaller share because the classes are weighted: {won}, against"
        f" {lost} for {model.classes_[likeliest]}.",
        st.info,
    )


def _path(analysis: Analysis, model: TreeModel, row: pd.DataFrame, key: str, is_training_row: bool) -> None:
    chosen, probabilities = model.judge(row)
    _verdict(analysis, model, int(chosen[0]), probabilities[0])
    _why_outweighed(model, int(chosen[0]), probabilities[0])
    way, columns, verdicts = journey(model, row), model.columns_, model.node_classes()
    for leaf, weight in list(way.leaves.items())[:_SHOWN_LEAVES]:
        part = f"{weight:.0%} of the row: " if len(way.leaves) > 1 else ""
        widgets.say(
            f"{part}If {show_rule(columns, rule_of(model.path_to(leaf)))}, then {model.classes_[verdicts[leaf]]}."
        )
    if way.spread_by:
        widgets.say(
            f"{_unknown(way.spread_by)}, so the row is spread over {len(way.leaves):,} leaves, in the shares of the"
            " training rows.",
            st.info,
        )
    if way.took_blank_side:
        widgets.say(
            f"{_unknown(way.took_blank_side)}, so the row takes the side that the tree learnt for blanks: where"
            " training's blanks fitted best or, if it met none there, the larger side.",
            st.info,
        )
    if model.n_nodes_ > 1:
        lit = sorted(way.nodes[:300], key=lambda node: way.leaves.get(node, 0))
        tree_viewer(
            model,
            class_colours(model.classes_, analysis.dataset.classes),
            f"path-{key}",
            selected=session().chosen_place("peeked node", model.n_nodes_),
            lit=lit,
            interest=interest_of(analysis, model),
            height=290,
            on_select=lambda node: session().choose("peeked node", node),
        )
    values = model.encode(row)[:, 0]
    changes = [
        [
            "; ".join(
                f"{columns[j].name} from {show_value(columns[j], values[j])} to {show_value(columns[j], to)}"
                for j, to in other.changes.items()
            ),
            str(model.classes_[other.label]),
        ]
        for other in alternatives(model, row)
    ]
    if changes:
        widgets.table(["Smallest changes that give another class", "Predicted then"], changes)


def _rule(analysis: Analysis, model: RuleSet, row: pd.DataFrame, key: str, is_training_row: bool) -> None:
    (chosen,), (shares,) = model.judge(row)
    _verdict(analysis, model, int(chosen), shares)
    _why_outweighed(model, int(chosen), shares)
    listing = RuleListing(model)
    (place,) = listing.places(row)
    if listing.rules[place]:
        widgets.say(f"Rule {place + 1} is the first that the row meets. {listing.sentence(place)}")
    else:
        widgets.say(f"The row meets no rule, so it gets the default class, {model.classes_[chosen]}.")
    if unknown := listing.unknown_before(row, place):
        widgets.say(f"{_unknown(unknown)}, so the row meets no condition on it.", st.info)


def _neighbours(analysis: Analysis, model: KNN, row: pd.DataFrame, key: str, is_training_row: bool) -> None:
    _vote(analysis, model, row, key, is_training_row)
    if widgets.entry(st.toggle, "Work it out step by step", f"worked {key}", False):
        with widgets.errors_in_place():
            _worked_out(analysis, model, row, is_training_row)


def _worked_out(analysis: Analysis, model: KNN, row: pd.DataFrame, is_training_row: bool) -> None:
    lines = analysis.dataset.train.X.index
    work = partial(
        knn_working,
        model,
        row,
        lines=None if model is analysis.loaded_model() else lines,
        place=int(lines.get_indexer(row.index)[0]) if is_training_row else None,
        groups=analysis.dataset.groups,
    )
    steps = fragment(work(most_rows=_WORKED_ROWS).blocks)
    offer_working(
        st.container(horizontal=True),
        "neighbours",
        lambda for_workbook: work(for_workbook=for_workbook),
        lambda: check_workable(model, for_workbook=True),
    )
    st.html(steps)


def _vote(analysis: Analysis, model: KNN, row: pd.DataFrame, key: str, is_training_row: bool) -> None:
    own, train = model is not analysis.loaded_model(), analysis.dataset.train
    if is_training_row:
        found = model.search_among_others(train.X.index.get_indexer(row.index), model.k, groups=analysis.dataset.groups)
        st.caption("The row itself is left out of its neighbours.")
    else:
        found = model.search(row)
    chosen, probabilities = found.judge(model.k, model.weights, model.threshold)
    blanks = blanks_of(model, row)
    if blanks.hide_all:
        st.html(markup.figures([("Prediction", str(model.classes_[chosen[0]]), "only a guess")]))
        widgets.say(
            f"{_unknown(blanks.columns)}. That leaves every training row equally far, so the neighbours say nothing"
            " about this row.",
            st.warning,
        )
        return
    _verdict(analysis, model, int(chosen[0]), probabilities[0])
    if blanks.columns:
        widgets.say(f"{_unknown(blanks.columns)}, so the other columns choose the neighbours.", st.info)
    if found.tied(model.k, model.weights, model.threshold)[0]:
        st.info("The vote was a tie. It went to the tied class with the nearest member.")
    rows, votes = found.rows[0], found.votes(model.k, model.weights)[0]
    labels = [str(label) for label in model.classes_[found.labels[0]]]
    is_image = own and analysis.dataset.image_side is not None
    if is_image:
        captions = [
            "this row",
            *(f"{label} at {distance:.3g}" for label, distance in zip(labels, found.distances[0], strict=True)),
        ]
        images(Profile(analysis), np.r_[model.encode(row).T, model.points_[rows]], captions)
    shares = model.distance_shares(row, rows)
    shown = [] if is_image else sorted(np.argsort(-shares.sum(axis=0), kind="stable")[:_SHOWN_COLUMNS])

    def cells(values: np.ndarray) -> list[str]:
        return [show_value(model.columns_[j], values[j]) for j in shown]

    places = train.X.index[rows] if own else rows + 1
    table = [
        [str(rank), str(place), label, f"{distance:.4f}", f"{vote:.0%}", *cells(model.points_[neighbour])]
        for rank, (place, label, distance, vote, neighbour) in enumerate(
            zip(places, labels, found.distances[0], votes / votes.sum(), rows, strict=True), 1
        )
    ]
    header = [
        "Neighbour",
        "Line" if own else "Row",
        "Class",
        "Distance",
        "Vote",
        *(model.columns_[j].name for j in shown),
    ]
    this_row = [] if is_image else [["This row", "", "", "", "", *cells(model.encode(row)[:, 0])]]
    widgets.table(header, this_row + table, strong=range(len(this_row)))
    if not is_image and shares.any():
        widgets.chart(charts.distance_shares(shares, [column.name for column in model.columns_]), key=f"shares.{key}")


_EXPLANATIONS: dict[str, Callable[..., None]] = {
    "verdict": _verdict_alone,
    "path": _path,
    "rule": _rule,
    "neighbours": _neighbours,
}
