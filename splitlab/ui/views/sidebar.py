"""The sidebar: which data, target and split are in use, or which model file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import streamlit as st

from splitlab.output import markup
from splitlab.output.summaries import decision_rule, model_facts
from splitlab.problems import counted
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds.registry import tree_of
from splitlab.state.samples import title_of

Facts = Callable[[Analysis], dict[str, str]]
_PAGE_FACTS: ContextVar[Facts] = ContextVar("page facts")


@contextmanager
def describing(facts: Facts) -> Iterator[None]:
    """Put this around a page that is not about the table in use."""
    token = _PAGE_FACTS.set(facts)
    try:
        yield
    finally:
        _PAGE_FACTS.reset(token)


def sidebar(analysis: Analysis) -> None:
    facts = _PAGE_FACTS.get(_facts_in_use)(analysis)
    items = "".join(f"<dt>{name}</dt><dd>{markup.escape(value)}</dd>" for name, value in facts.items())
    st.sidebar.html(f'<h2>Splitlab</h2><dl class="splitlab-facts">{items}</dl>')


def _facts_in_use(analysis: Analysis) -> dict[str, str]:
    facts = _table_facts(analysis)
    if chosen := analysis.chosen_model_file():
        pages = "Predict" if tree_of(chosen[1]) is None else "Tree and Predict"
        table = "; ".join([facts["Data"], f"target {facts['Target']}", facts["Split"]])
        facts = model_facts(*chosen) | {f"Pages other than {pages} use": table}
    return facts


def _table_facts(analysis: Analysis) -> dict[str, str]:
    dataset, data = analysis.dataset, analysis.workspace.data
    facts = {
        "Data": title_of(data.source) + (f", after {counted(len(data.steps), 'step')}" if data.steps else ""),
        "Target": f"{dataset.target} ({len(dataset.classes)} classes){', a guess' if dataset.is_guess else ''}",
        "Columns in use": f"{len(dataset.features):,} of {len(dataset.roles):,}",
        "Split": dataset.split_text,
        "Rows": dataset.sizes_text,
    }
    if dataset.weight_column is not None:
        facts["Row weights"] = f"{dataset.weight_column}. Only among KNN's neighbours does each row count once."
    if analysis.interest is not None:
        facts["Class of interest"] = analysis.interest
    if analysis.threshold is not None:
        facts["Decision threshold"] = decision_rule(dataset.trained_classes, analysis.threshold, analysis.interest)
    if analysis.measure.costs:
        facts["Scores compare"] = "mean cost: lower is better"
    return facts
