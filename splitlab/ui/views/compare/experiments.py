"""Experiments on one of the compared models: a sweep, and a selection of columns."""

from functools import partial
from math import ceil

import streamlit as st

from engine.evaluation.selection import Selection, Step
from engine.evaluation.sweeps import Spread
from splitlab.output.spreadsheets import to_csv
from splitlab.problems import counted, quoted
from splitlab.results.analysis import Analysis
from splitlab.results.comparison import Comparison
from splitlab.results.model_kinds.registry import is_hand_tuned, kind_of, setup_in_use, with_model_in_use
from splitlab.results.selection import ColumnChoice, Outcome
from splitlab.results.sweeps import MOST_SEEDS, NOISE, Point, Sweep, axes
from splitlab.state.workspace import Setup
from splitlab.ui import widgets
from splitlab.ui.actions import with_roles
from splitlab.ui.charts import sweeps as charts
from splitlab.ui.session import session

_UNASKED_SECONDS = 3
_MOST_STEPS = 200


def _model(comparison: Comparison) -> tuple[Setup, float] | None:
    """(the chosen model, the seconds that one fold took it)"""
    setups = {name: setup for name in comparison.results if (setup := comparison.setups[name]) is not None}
    if not setups:
        st.caption("No model has a result to start from.")
        return None
    names, in_use = {comparison.keys[name]: name for name in setups}, setup_in_use(comparison.analysis.workspace)
    first = next((place for place, setup in enumerate(setups.values()) if setup == in_use), 0)
    name = names[widgets.keyed_choice(st.selectbox, "Model", "studied model", names, first, width=170)]
    return setups[name], comparison.results[name].seconds


def _count(label: str, name: str, default: int, most: int) -> int:
    value, keep = session().chosen_place(name, most + 1) or default, partial(session().choose, name)
    return widgets.controlled(
        st.number_input, label, f"view.{name}", value, keep, min_value=1, max_value=most, width=130
    )


def _may_run(label: str, analysis: Analysis, question: object, seconds: float) -> bool:
    """Consent is for one question, and stays out of the view, so that no link starts long work."""
    workspace, key = analysis.workspace, f"agreed.{label}"
    asked = question, workspace.data, workspace.folds, analysis.measure, analysis.threshold
    if seconds <= _UNASKED_SECONDS or st.session_state.get(key) == asked:
        st.session_state[key] = asked
        return True
    wait = f"{5 * ceil(seconds / 5)} seconds" if seconds <= 90 else counted(ceil(seconds / 60), "minute")
    st.button(f"{label} (up to about {wait})", type="primary", on_click=st.session_state.update, args=({key: asked},))
    return False


def _basis(comparison: Comparison, setup: Setup) -> str:
    rows = f"a sample of {comparison.at_most_rows:,} training rows" if comparison.at_most_rows else "the training rows"
    by_hand = " Cuts and splits placed by hand saw all of them, so scores may be optimistic."
    return f"Validated within {rows}.{by_hand if is_hand_tuned(setup) else ''}"


def sweep(comparison: Comparison) -> None:
    analysis = comparison.analysis
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if (model := _model(comparison)) is None:
            return
        setup, per_fold = model
        offered = axes(analysis, setup, comparison.at_most_rows)
        labels = {key: axis.label for key, axis in offered.items()}
        axis, text = offered[widgets.keyed_choice(st.selectbox, "Against", "sweep axis", labels, width=310)], ""
        if not axis.fixed:
            text = widgets.entry(st.text_input, "Values", f"sweep {axis.key}", axis.suggested, width=240)
        seeds = _count("Seeds", "sweep seeds", 3, MOST_SEEDS)
        with_test = len(analysis.dataset.test) > 0 and widgets.entry(
            st.checkbox, "Test rows too (for reporting)", "sweep test", False
        )
    with st.container(), widgets.errors_in_place():
        plan = Sweep(analysis, setup, axis, axis.values(text), seeds, comparison.at_most_rows, with_test)
        if not _may_run("Run the sweep", analysis, plan.question, plan.seconds(per_fold)):
            return
        with widgets.progress("Sweeping") as progress:
            points = plan.points(progress)
        _sweep_results(plan, points)
        notes = [_basis(comparison, setup)]
        if plan.n_seeds > 1:
            notes.append(f"Mean ± standard deviation over {plan.n_seeds} seeds, each with its own random draw of rows.")
        elif seeds > 1:
            notes.append("Periods are never shuffled, so every seed gives this result.")
        if axis is NOISE:
            notes.append("Only the labels that a model learns from are changed. Every score goes by the true ones.")
        if with_test:
            notes.append("Choose by the validated score: a test score that guided a choice is no longer honest.")
        widgets.remark(" ".join(notes))


def _spread(spread: Spread, style: str) -> str:
    return format(spread.mean, style) + ("" if spread.deviation is None else f" ± {spread.deviation:{style}}")


def _sweep_results(plan: Sweep, points: list[Point]) -> None:
    measure, unit = plan.analysis.measure, kind_of(plan.setup).unit[1]
    left, right = st.columns([3, 2])
    with left:
        widgets.chart(charts.scores(points, plan.axis, measure), key="sweep scores")
    with right:
        widgets.chart(charts.sizes(points, plan.axis, unit), key="sweep sizes")
    header = [plan.axis.label, "Training", "Validated", *(["Test (for reporting)"] if plan.with_test else [])]
    rows = [
        [
            point.label,
            *(_spread(part, measure.number_format) for part in (point.training, point.validated, point.test) if part),
            _spread(point.size, ",.1f"),
        ]
        for point in points
    ]
    leaders = measure.leaders([point.validated.mean for point in points]) if plan.axis.setting else []
    widgets.table([*header, unit.capitalize()], rows, strong=leaders if len(leaders) < len(rows) else [])
    in_use = None if plan.analysis.chosen_model_file() else setup_in_use(plan.analysis.workspace)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        for point in points if plan.axis.setting else ():
            adopt = partial(with_model_in_use, setup=point.setup)
            st.button(f"Use {point.label}", disabled=point.setup == in_use, on_click=session().update, args=(adopt,))
        widgets.download("Sweep (CSV)", "sweep.csv", lambda: to_csv(plan.frame(points)))


def columns(comparison: Comparison) -> None:
    analysis = comparison.analysis
    if len(analysis.dataset.features) < 2:
        st.caption("One column is in use, so there is nothing to choose. Columns get their roles on the Data page.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if (model := _model(comparison)) is None:
            return
        setup, per_fold = model
        ways = {"forward": "Forward: add columns", "backward": "Backward: drop columns"}
        is_forward = widgets.keyed_choice(widgets.switch, "Direction", "selection direction", ways) == "forward"
        steps = _count("Most steps", "selection steps", 10, _MOST_STEPS)
    with st.container(), widgets.errors_in_place():
        plan = ColumnChoice(analysis, setup, "forward" if is_forward else "backward", steps, comparison.at_most_rows)
        if not _may_run("Select columns", analysis, plan.question, plan.seconds(per_fold)):
            return
        with widgets.progress("Trying sets of columns") as progress:
            outcome = plan.outcome(progress)
        _chosen_set(plan, outcome)
        widgets.remark(
            f"{_basis(comparison, setup)} The best of many tries is partly luck, so the honest score repeats the whole"
            f" selection in each of {counted(len(outcome.honest.sets), 'outer fold')}, and scores it on rows that it"
            " never saw."
        )
        _steps(plan, outcome.selection)


def _chosen_set(plan: ColumnChoice, outcome: Outcome) -> None:
    analysis, selection, honest = plan.analysis, outcome.selection, outcome.honest
    measure, features = analysis.measure, analysis.dataset.features
    others = [name for name in features if name not in selection.columns]

    def use() -> None:
        session().update(lambda _: with_roles(session().analysis(), dict.fromkeys(others, "ignored")))

    splits_anew = plan.moves_held_out_rows(selection.columns)
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.say(
            f"Chosen, {len(selection.columns)} of {len(features)}: {', '.join(map(quoted, selection.columns))}."
        )
        st.button(f"Use these columns{', and split anew' if splits_anew else ''}", disabled=not others, on_click=use)
    if splits_anew:
        widgets.remark(
            "More rows are identical in these columns, and the split keeps those together, so it would hold out other"
            " rows. Some of them helped to choose the columns: report the scores below, not later ones."
        )
    scores = {
        "While choosing (optimistic)": (selection.score, selection.all_score),
        "Honest: outer folds": (measure.of(honest.chosen), measure.of(honest.all_columns)),
    } | ({"Test rows": outcome.test} if outcome.test else {})
    rows = [[name, *map(measure.show, pair)] for name, pair in scores.items()]
    widgets.table([measure.name.capitalize(), "Chosen columns", "All columns"], rows, strong=[1])


def _steps(plan: ColumnChoice, selection: Selection) -> None:
    show, is_forward = plan.analysis.measure.show, plan.direction == "forward"

    def cell(name: str, step: Step) -> str:
        return show(step.tried[name]) if name in step.tried else ""

    def heading(number: int, step: Step) -> str:
        return f"{number}: {'add' if is_forward else 'drop'} {step.best}" if step.is_taken else f"{number}: stop"

    order = dict.fromkeys([*(step.best for step in selection.steps), *plan.analysis.dataset.features])
    header = [heading(number, step) for number, step in enumerate(selection.steps, 1)]
    rows = [[name, *(cell(name, step) for step in selection.steps)] for name in order]
    widgets.table([f"Score {'with' if is_forward else 'without'} the column", *header], rows)
    if not selection.steps[-1].is_taken:
        st.caption(f"It stopped when {'no column improved' if is_forward else 'every drop worsened'} the score.")
    elif len(selection.columns) != (len(order) if is_forward else 1):
        st.caption("It stopped at the most steps allowed. More may find a better set.")
