"""The neighbour studio."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st
from msgspec import ValidationError, convert
from msgspec.structs import replace

from engine.drawing import strokes_to_image
from engine.evaluation.metrics import Scores
from engine.evaluation.splits import sample
from engine.knn.space import METRICS
from splitlab.output import markup
from splitlab.output.headline import score_figures
from splitlab.problems import counted
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds.registry import BY_KEY, SCALE_NAMES, setups_in_use
from splitlab.results.searches import Part, Search, scored_search, tuning_search
from splitlab.ui import widgets
from splitlab.ui.charts import models as charts
from splitlab.ui.components import drawing_pad
from splitlab.ui.model_controls import control
from splitlab.ui.session import session
from splitlab.ui.views import regions as region_view
from splitlab.ui.views.explanation import explain
from splitlab.ui.views.scores import validation_title
from splitlab.ui.views.typed_row import explain_typed_row

_LISTED_ROWS = 500
_MOST_PEN_POINTS = 1000
# Twelve searches of a table this large start without being asked for.
_QUICK_PRODUCTS = 4e8


def controls(analysis: Analysis) -> None:
    k, scale, *others = BY_KEY["knn"].settings
    most = scored_search(analysis).most
    if most > 1:
        widgets.controlled(
            st.slider,
            k.label,
            k.path,
            analysis.knn().k,
            partial(session().set, k.path),
            min_value=1,
            max_value=most,
        )
    control(scale)
    for cell, setting in zip(st.columns(len(others)), others, strict=True):
        with cell:
            control(setting)


def suggestion(analysis: Analysis) -> None:
    best = tuning_search(analysis).best_k()
    with st.container(horizontal=True, gap="xsmall"):
        st.button(
            f"Use the suggested k = {best}",
            disabled=best == analysis.knn().k,
            on_click=session().set,
            args=("knn.k", best),
            help=f"The best {analysis.measure.name} in validation. Test rows play no part.",
        )
        widgets.download("Download JSON, with all training rows", "knn.json", analysis.knn().to_json)


def accuracy(analysis: Analysis) -> None:
    validation, scored, k = (
        tuning_search(analysis),
        scored_search(analysis),
        analysis.knn().k,
    )
    measure, figures = analysis.measure, score_figures(analysis, scored.scores(), scored.rows(), "Leave-one-out")
    # The first figures are sent before the second search begins.
    shown = st.container(horizontal=True, key="knn-figures")
    shown.html(markup.figures(figures), width="content")
    validated, tested = validation.by_k(measure), None
    if scored.part == "test":
        tested = scored.by_k(measure)
    if scored.part != validation.part:
        remark = f"accuracy {validation.accuracy_by_k()[:k][-1]:.1%}" if measure.costs else ""
        title = validation_title(analysis)
        if validation.part == "training":
            title = f"{validation.method} {measure.name}" if measure.costs else validation.method
            title += " on training rows"
        shown.html(markup.figures([(title, measure.show(validated[:k][-1]), remark)]), width="content")
    widgets.chart(charts.by_k(validated, tested, k, measure), key="by k")
    if len(validation.rows()) < len(validation.all_rows):
        st.caption(
            f"The validated score is that of a sample: {len(validation.rows()):,} of {len(validation.all_rows):,}."
        )


def one_row(analysis: Analysis) -> None:
    search, model = scored_search(analysis), analysis.knn()
    scores, rows = search.scores(), search.rows()
    kinds = {"scored": "A test row" if search.part == "test" else "A training row"}
    if len(scores.mistakes):
        kinds["mistake"] = "A mistake"
    kinds["typed"] = "Type a row"
    left, right = st.columns([1, 2], gap="medium")
    with left:
        kind = widgets.keyed_choice(widgets.switch, "Row", "row kind", kinds, label_visibility="collapsed")
    if kind == "typed":
        explain_typed_row(analysis, model, "knn row", left, right)
        return
    lines, classes = rows.X.index, scores.classes
    with left:
        positions = _listed(scores.mistakes if kind == "mistake" else np.arange(len(rows)), lines)
    names = {p: f"Line {lines[p]}: {classes[scores.actual[p]]}" for p in positions}
    for p in positions:
        if scores.actual[p] != scores.predicted[p]:
            names[p] += f", predicted {classes[scores.predicted[p]]}"
    with left:
        row = rows.X.iloc[[widgets.choice(st.selectbox, "Which", "which row", positions, format_func=names.get)]]
    with right:
        explain(analysis, model, row, "knn row", is_training_row=search.part == "training")


def _listed(positions: np.ndarray, lines: pd.Index) -> list[int]:
    """A long list comes in stretches of lines, and shows the one that has the chosen row."""
    if len(positions) <= _LISTED_ROWS:
        return positions.tolist()
    saved = session().chosen("which row")
    chosen = saved if type(saved) is int and saved in positions else int(positions[0])
    by_line = positions[np.argsort(lines[positions], kind="stable")]
    parts = np.split(by_line, range(_LISTED_ROWS, len(by_line), _LISTED_ROWS))
    stretches = {f"Lines {lines[part[0]]:,} to {lines[part[-1]]:,}": part for part in parts}
    shown = next(name for name, part in stretches.items() if chosen in part)
    widgets.controlled(
        st.selectbox,
        f"Among {len(positions):,} rows",
        "view.which rows",
        shown,
        lambda name: session().choose("which row", int(stretches[name][0])),
        options=list(stretches),
    )
    return stretches[shown].tolist()


def draw(analysis: Analysis) -> None:
    side, X = analysis.dataset.image_side, analysis.dataset.train.X
    assert side is not None
    try:
        strokes = [
            stroke for stroke in convert(session().chosen("strokes") or [], list[list[tuple[int, int]]]) if stroke
        ]
    except ValidationError:
        strokes = []
    left, right = st.columns([1, 3])
    with left:
        drawing_pad(strokes, lambda drawn: session().choose("strokes", drawn))
    with right:
        if not strokes or sum(map(len, strokes)) > _MOST_PEN_POINTS:
            st.caption(
                "Draw one digit, with the mouse or a finger. It is given the size, stroke and slant of"
                " the training images."
            )
            return
        images = np.nan_to_num(X.iloc[sample(len(X), 500)].to_numpy(float)).reshape(-1, side, side)
        explain(
            analysis,
            analysis.knn(),
            pd.DataFrame(strokes_to_image(strokes, images).reshape(1, -1), columns=X.columns),
            "drawn",
        )


def regions(analysis: Analysis) -> None:
    setups = setups_in_use(analysis.workspace)
    region_view.regions(analysis, [setups["knn"], setups["tree"]], region_view.region_columns(analysis))


def scaling_and_metric(analysis: Analysis) -> None:
    knn, train = analysis.workspace.knn, analysis.dataset.train
    if train.X.size * len(train) > _QUICK_PRODUCTS and session().chosen("all metrics") != hash(train.X.shape):
        st.button(
            "Search under every scaling and metric",
            on_click=session().choose,
            args=("all metrics", hash(train.X.shape)),
            help="Twelve searches of a large table take a while.",
        )
        return
    tuning = tuning_search(analysis)
    parts: dict[Part, str] = {tuning.part: f"{tuning.method}: choose by these"}
    if len(analysis.dataset.test):
        parts["test"] = "Test rows"
    for cell, (part, title) in zip(st.columns(2), parts.items(), strict=False):
        with cell, widgets.progress("Searching…") as progress:
            table = []
            for metric in METRICS:
                searches = [Search(analysis, replace(knn, metric=metric, scale=scale), part) for scale in SCALE_NAMES]
                table.append([metric.capitalize(), *(_outcome(analysis, search.scores()) for search in searches)])
                progress(len(table), len(METRICS))
            st.markdown(f"**{title}** ({analysis.measure.name} at k = {analysis.knn().k})")
            widgets.table(["Metric", "Min-max", "Standard", "No scaling"], table, strong=[METRICS.index(knn.metric)])
    st.caption("The metric in use is in bold.")


def _outcome(analysis: Analysis, scores: Scores) -> str:
    return f"{analysis.measure.show(analysis.measure.of(scores))} ({counted(scores.n_mistakes, 'error')})"
