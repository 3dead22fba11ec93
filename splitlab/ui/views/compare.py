"""The Compare page: every model on the same folds of the training rows."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from engine.evaluation.validation import CrossValidation
from engine.wording import literal
from splitlab.datasets.dataset import Rows
from splitlab.output import markup
from splitlab.output.summaries import class_rows, disagreements, verdict
from splitlab.problems import Problem, counted
from splitlab.results.analysis import Analysis
from splitlab.results.costs import mean_cost, with_cost
from splitlab.results.model_kinds.registry import contenders, describe, is_hand_tuned, kind_of
from splitlab.state.workspace import MOST_PINS, Setup
from splitlab.ui import widgets
from splitlab.ui.charts import models as charts
from splitlab.ui.failures import explained
from splitlab.ui.session import session
from splitlab.ui.views.scores import confusion

# A larger table is compared on a sample, until the user asks for all of it.
_QUICK_CELLS = 80_000


@dataclass(frozen=True)
class Comparison:
    """Each mapping goes by the name that the page shows."""

    analysis: Analysis
    keys: dict[str, str]
    setups: dict[str, Setup | None]
    results: dict[str, CrossValidation]
    rows: Rows
    failures: dict[str, str]
    """Why each model without a result has none."""

    @property
    def values(self) -> list[float]:
        return [self.analysis.measure.of(result) for result in self.results.values()]

    @property
    def leaders(self) -> list[int]:
        return self.analysis.measure.leaders(self.values)

    @property
    def ranked(self) -> list[str]:
        names = list(self.results)
        return [names[place] for place in self.analysis.measure.ranking(self.values)]

    def pick(self, label: str, name: str, default: int = 0) -> str:
        names = {self.keys[model]: model for model in self.ranked}
        return names[widgets.keyed_choice(st.selectbox, label, name, names, default, width=220)]


def run(analysis: Analysis) -> Comparison:
    train, models = analysis.dataset.train, contenders(analysis.workspace, analysis.dataset, analysis.measure)
    setups = {model.name: model.setup for model in models}
    at_most: int | None = max(_QUICK_CELLS // train.X.shape[1], 500)
    if len(train) <= (at_most or 0) or session().chosen("all rows") == train.X.size:
        at_most = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.setting(st.number_input, "Folds", "folds", min_value=2, max_value=20, width=120)
        rows = analysis.validation_rows(at_most)
        which = f"a sample of {len(rows):,} of the {len(train):,}" if at_most else f"the {len(rows):,}"
        st.caption(
            f"Stratified cross-validation on {which} training rows, with the same"
            f" {analysis.usable_folds(analysis.workspace.folds)} folds for all."
            " Cuts, scaling and categories are refitted in"
            " each."
        )
        if at_most:
            st.button("Use all the rows", on_click=session().choose, args=("all rows", train.X.size))
    results, failures = {}, {}
    with st.container():
        for number, (name, setup) in enumerate(setups.items(), 1):
            with widgets.progress(f"Cross-validating {name} ({number} of {len(setups)})") as progress:
                try:
                    results[name] = analysis.validate(
                        setup, analysis.workspace.folds, at_most_rows=at_most, progress=progress
                    )
                except Exception as error:
                    failures[name] = explained(error)
    if not results:
        raise Problem(next(iter(failures.values())))
    return Comparison(analysis, {model.name: model.key for model in models}, setups, results, rows, failures)


def standings(comparison: Comparison) -> None:
    def size(name: str) -> str:
        setup, mean = comparison.setups[name], round(comparison.results[name].size)
        return "" if setup is None else kind_of(setup).show_size(mean)

    rows = [
        [
            f"{name} *" if is_hand_tuned(comparison.setups[name]) else name,
            f"{result.accuracy:.1%}",
            "{:.1%} to {:.1%}".format(*result.interval),
            f"{result.balanced_accuracy:.1%}",
            f"{result.kappa:z.3f}",
            size(name),
            f"{1000 * result.seconds:,.0f} ms",
            describe(comparison.setups[name]),
        ]
        for name, result in comparison.results.items()
    ]
    header = ["Model", "Accuracy", "95% interval", "Balanced", "Kappa", "Mean size", "Time per fold", "Settings"]
    if (measure := comparison.analysis.measure).costs:
        header.insert(1, measure.name.capitalize())
        for row, value in zip(rows, comparison.values, strict=True):
            row.insert(1, measure.show(value))
    rows += [[name, "No result", *[""] * (len(header) - 3), why] for name, why in comparison.failures.items()]
    widgets.table(header, rows, strong=comparison.leaders)
    if any(map(is_hand_tuned, comparison.setups.values())):
        st.caption(
            "\\* Cuts or splits placed by hand cannot be refitted in each fold, so this score may be optimistic."
        )


def pins(comparison: Comparison) -> None:
    pinned = comparison.analysis.workspace.pins
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        st.caption("Keep in the table while you change settings:", width="content")
        for name, setup in comparison.setups.items():
            group, _, number = comparison.keys[name].partition(" ")
            if group == "pin":
                st.button(
                    f"Unpin {number}",
                    on_click=session().set,
                    args=("pins", tuple(pin for pin in pinned if pin != setup)),
                )
            elif setup is not None:
                st.button(
                    f"Pin {name}",
                    disabled=setup in pinned or len(pinned) >= MOST_PINS,
                    on_click=session().set,
                    args=("pins", (*pinned, setup)),
                )


def head_to_head(comparison: Comparison) -> None:
    with st.container(horizontal=True):
        names = comparison.pick("First model", "first"), comparison.pick("Second model", "second", 1)
    first, second = (comparison.results[name] for name in names)
    st.markdown(verdict(names, first, second, comparison.analysis.measure))
    differing = disagreements(first, second)
    st.caption(f"They disagree on {counted(len(differing), 'row')}.")
    if len(differing):
        frame = comparison.rows.take(differing).table()
        for name, result in zip(names[::-1], (second, first), strict=True):
            frame.insert(0, f"{name} says", result.classes[result.predicted[differing]], allow_duplicates=True)
        widgets.rows(frame)


def mistakes(comparison: Comparison) -> None:
    name = comparison.pick("Model", "inspected")
    confusion(
        comparison.analysis,
        comparison.results[name],
        comparison.rows,
        "compared cell",
        lambda: comparison.analysis.fitted(comparison.setups[name]),
        trained_on_rows=True,
    )


def by_class(comparison: Comparison) -> None:
    widgets.table(*class_rows(comparison.results[comparison.pick("Model", "inspected")]))
    st.caption(
        "Precision: of the rows given a class, the share that have it. Recall: of the rows that have it, the share"
        " found. F1 is their harmonic mean."
    )


def curves(comparison: Comparison) -> None:
    classes = next(iter(comparison.results.values())).classes
    label = widgets.choice(
        st.selectbox,
        "Class, against the rest",
        "curve class",
        range(len(classes)),
        1,
        format_func=lambda i: str(classes[i]),
        width=260,
    )
    for cell, roc, title in zip(
        st.columns(2), (True, False), ("ROC (area)", "Precision and recall (average precision)"), strict=True
    ):
        with cell:
            st.markdown(f"**{title}**")
            widgets.chart(charts.curves(comparison.results, label, roc=roc), key=title)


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
        if analysis.interest == str(first):
            rule = f"Predict {first} from a probability of", f"{1 - threshold:.3f}", "second cost ÷ both costs"
        else:
            rule = f"Predict {second} above a probability of", f"{threshold:.3f}", "first cost ÷ both costs"
        st.html(markup.figures([rule]))
        st.caption(
            "The threshold is part of every model, and holds in every export. While the costs differ, every page"
            " compares by mean cost, and trees grow on rows weighted by them, unless their Settings say otherwise."
        )
    with right:
        rows = [[name, priced.show(priced.of(result))] for name, result in comparison.results.items()]
        widgets.table(["Model", "Mean cost"], rows, strong=comparison.leaders)
