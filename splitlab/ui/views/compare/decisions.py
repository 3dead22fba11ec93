"""Where two classes part: the costs of mistakes, and the decision threshold."""

from functools import partial

import numpy as np
import streamlit as st

from engine.decision import decide
from engine.evaluation.metrics import Scores
from engine.evaluation.thresholds import LEVELS, Sweep, for_second_class
from engine.wording import literal
from splitlab.output import markup
from splitlab.problems import quoted
from splitlab.results.analysis import Analysis
from splitlab.results.comparison import Comparison
from splitlab.results.costs import adopted_threshold, mean_cost, with_cost
from splitlab.results.model_kinds.registry import (
    setup_in_use,
)
from splitlab.state.workspace import KnnSetup
from splitlab.ui import widgets
from splitlab.ui.session import session

_LEAST, _MOST = float(LEVELS[0]), float(LEVELS[-1])


def costs(comparison: Comparison) -> None:
    analysis = comparison.analysis
    (first, second), priced = analysis.dataset.trained_classes, mean_cost(analysis.workspace, analysis.dataset)

    def set_cost(label: str, cost: float) -> None:
        session().update(lambda workspace: with_cost(workspace, label, cost))

    left, right = st.columns(2, gap="medium")
    with left:
        for (actual, price), predicted in zip(priced.costs, (second, first), strict=True):
            label = literal(f"Cost of predicting {predicted} when it is {actual}")
            widgets.controlled(
                st.number_input,
                label,
                f"cost.{actual}",
                price,
                partial(set_cost, actual),
                min_value=1e-6,
                max_value=1e9,
                step=1.0,
                format="%g",
            )
        threshold = analysis.threshold or 0.5
        is_adopted = adopted_threshold(analysis.workspace, analysis.dataset) is not None
        if analysis.interest == str(first):
            rule = (
                f"Predict {first} from a probability of",
                f"{1 - threshold:.3f}",
                "adopted" if is_adopted else "second cost ÷ both costs",
            )
        else:
            rule = (
                f"Predict {second} above a probability of",
                f"{threshold:.3f}",
                "adopted" if is_adopted else "first cost ÷ both costs",
            )
        st.html(markup.figures([rule]))
        st.caption(
            "The threshold is part of every model, and holds in every export. While the costs differ, every page"
            " compares by mean cost, and trees grow on rows weighted by them, unless their Settings say otherwise."
            " Changing a cost replaces an adopted threshold."
        )
    with right:
        rows = [[name, priced.show(priced.of(result))] for name, result in comparison.results.items()]
        widgets.table(["Model", "Mean cost"], rows, strong=comparison.leaders)


def threshold(comparison: Comparison) -> None:
    analysis, label = comparison.analysis, comparison.interest
    models = {comparison.keys[name]: name for name in comparison.results if comparison.setups[name] is not None}
    if label is None or not models:
        st.caption("No model has a result to set a threshold on.")
        return
    interest, setups = comparison.classes[label], [comparison.setups[name] for name in models.values()]
    in_use = setup_in_use(analysis.workspace)
    left, right = st.columns(2, gap="medium")
    with left:
        with st.container(horizontal=True):
            first = setups.index(in_use) if in_use in setups else 0
            name = models[widgets.keyed_choice(st.selectbox, "Model", "threshold model", models, first, width=220)]
            wanted = _saved_number("wanted recall", 1, 100) or 90
            widgets.controlled(
                st.number_input,
                "Wanted recall (%)",
                "view.wanted recall",
                int(wanted),
                partial(session().choose, "wanted recall"),
                min_value=1,
                max_value=100,
                width=150,
            )
        current = round(min(max(for_second_class(analysis.threshold or 0.5, label), _LEAST), _MOST), 3)
        level = widgets.controlled(
            st.slider,
            literal(f"Predict {interest} {'above' if label else 'from'} a probability of"),
            "view.tried threshold",
            float(_saved_number("tried threshold", _LEAST, _MOST) or current),
            _try,
            min_value=_LEAST,
            max_value=_MOST,
            step=_LEAST,
            format="%.3f",
        )
        sweep = Sweep.of(comparison.results[name], label)
        _suggestions(comparison, sweep, label, int(wanted))
        _adoption(analysis, interest, level)
        _beyond_the_rules(comparison, name, label, level)
    with right:
        _outcome(comparison, comparison.results[name], comparison.at_threshold(name, label, level), label, level)


def _saved_number(name: str, least: float, most: float) -> float | None:
    """A link may hold anything."""
    saved = session().chosen(name)
    return saved if type(saved) in (int, float) and least <= saved <= most else None


def _try(level: float | None) -> None:
    session().choose("tried threshold", level and round(level, 3))


def _suggestions(comparison: Comparison, sweep: Sweep, label: int, wanted: int) -> None:
    measure = comparison.analysis.measure
    prices = [cost for _, cost in measure.costs] or [1.0, 1.0]
    levels = {
        "Lowest cost" if measure.costs else "Fewest errors": sweep.cheapest(prices[label], prices[1 - label]),
        "Best F1": sweep.best_f1(),
        f"{wanted}% recall": sweep.for_recall(wanted / 100),
    }
    with st.container(horizontal=True, gap="xsmall"):
        for goal, level in levels.items():
            text = f"{goal}: out of reach" if level is None else f"{goal}: {level:.3f}"
            st.button(text, disabled=level is None, on_click=_try, args=(level,))


def _adoption(analysis: Analysis, interest: str, level: float) -> None:
    def adopt(threshold: tuple[str, float] | None) -> None:
        session().set("threshold", threshold)
        _try(None)

    adopted, label = (
        adopted_threshold(analysis.workspace, analysis.dataset),
        list(map(str, analysis.dataset.trained_classes)).index(interest),
    )
    with st.container(horizontal=True, gap="xsmall"):
        is_adopted = adopted == for_second_class(level, label)
        st.button(
            "Adopt this threshold", type="primary", disabled=is_adopted, on_click=adopt, args=((interest, level),)
        )
        if adopted is not None:
            st.button(
                "Back to the costs' threshold" if analysis.measure.costs else "Remove the threshold",
                on_click=adopt,
                args=(None,),
            )


def _beyond_the_rules(comparison: Comparison, name: str, label: int, level: float) -> None:
    """Each fold's model has probabilities of its own, so a threshold that suits them may not suit the final one."""
    setup = comparison.setups[name]
    if setup is None or setup != setup_in_use(comparison.analysis.workspace) or isinstance(setup, KnnSetup):
        return
    analysis = comparison.analysis
    chances = analysis.cached(
        ("training probabilities", setup, analysis.threshold, analysis.measure),
        lambda: np.unique(analysis.fitted(setup).predict_proba(analysis.dataset.train.X), axis=0),
    )
    said = np.unique(decide(chances, for_second_class(level, label)))
    if len(said) == 1:
        widgets.say(
            f"At {level:.3f}, {name} fitted on all the training rows says {quoted(comparison.classes[said[0]])} for"
            f" every one of them: its probabilities of {quoted(comparison.classes[label])} run from"
            f" {chances[:, label].min():.3f} to {chances[:, label].max():.3f}.",
            st.warning,
        )


def _outcome(comparison: Comparison, now: Scores, tried: Scores, label: int, level: float) -> None:
    measure = comparison.analysis.measure

    def figures(scores: Scores) -> dict[str, object]:
        counts = scores.confusion.tolist()
        return {
            "Found": counts[label][label],
            "Missed": counts[label][1 - label],
            "False alarms": counts[1 - label][label],
            "Recall": f"{scores.recall[label]:.1%}",
            "Precision": f"{scores.precision[label]:.1%}",
            "F1": f"{scores.f1[label]:.3f}",
            measure.name.capitalize(): measure.show(measure.of(scores)),
        }

    before, after = figures(now), figures(tried)
    widgets.table(["Validation rows", "Now", f"At {level:.3f}"], [[name, before[name], after[name]] for name in before])
    st.caption(
        "Test rows play no part. An adopted threshold holds for every model, page and export, and regrows nothing."
        " It is chosen on these rows, so report the test score."
    )
