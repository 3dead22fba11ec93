"""A closer look at the compared models: two head to head, or their mistakes and curves."""

import streamlit as st

from splitlab.output.summaries import class_rows, disagreements, verdict
from splitlab.problems import counted
from splitlab.results.comparison import Comparison
from splitlab.ui import widgets
from splitlab.ui.charts import models as charts
from splitlab.ui.views.scores import confusion


def pick(comparison: Comparison, label: str, name: str, default: int = 0) -> str:
    names = {comparison.keys[model]: model for model in comparison.ranked}
    return names[widgets.keyed_choice(st.selectbox, label, name, names, default, width=220)]


def head_to_head(comparison: Comparison) -> None:
    with st.container(horizontal=True):
        names = pick(comparison, "First model", "first"), pick(comparison, "Second model", "second", 1)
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
    name = pick(comparison, "Model", "inspected")
    confusion(
        comparison.analysis,
        comparison.results[name],
        comparison.rows,
        "compared cell",
        lambda: comparison.analysis.fitted(comparison.setups[name]),
        trained_on_rows=True,
    )


def by_class(comparison: Comparison) -> None:
    result = comparison.results[pick(comparison, "Model", "inspected")]
    widgets.table(*class_rows(result))
    st.caption(
        f"Balanced accuracy {result.balanced_accuracy:.1%}; kappa {result.kappa:z.3f}."
        " Precision: of the rows given a class, the share that have it. Recall: of the rows that have it, the share"
        " found. F1 is their harmonic mean."
    )


def curves(comparison: Comparison) -> None:
    classes, results = comparison.classes, comparison.results
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = widgets.choice(
            st.selectbox,
            "Class, against the rest",
            "curve class",
            range(len(classes)),
            1 if comparison.interest is None else comparison.interest,
            format_func=classes.__getitem__,
            width=260,
        )
        kinds = {"roc": "ROC and precision", "gains": "Gains and lift"}
        kind = widgets.keyed_choice(widgets.switch, "Curves", "curve kind", kinds, label_visibility="collapsed")
    if kind == "roc":
        figures = {
            "ROC (area)": charts.curves(results, label, roc=True),
            "Precision and recall (average precision)": charts.curves(results, label, roc=False),
        }
    else:
        figures = {
            "Gains": charts.gains(comparison.rankings, label),
            "Lift (in the top tenth)": charts.lift(comparison.rankings, label),
        }
    for cell, (title, figure) in zip(st.columns(2), figures.items(), strict=True):
        with cell:
            st.markdown(f"**{title}**")
            widgets.chart(figure, key=title)
