"""Many rows at once: an upload, the test rows or the whole table, with a summary and a check for drift."""

from collections.abc import Callable
from typing import Literal

import streamlit as st

from engine import KNN
from engine.arrays import Progress
from engine.cells import find_columns
from engine.estimator import Classifier
from engine.wording import literal
from splitlab.output.scored_file import counts_text, drift_texts, score_text
from splitlab.reading import ReadOptions
from splitlab.results.analysis import Analysis
from splitlab.results.cache import is_heavy_file, remember
from splitlab.results.prediction import Extras, Predictions, predict_file, predict_rows
from splitlab.state.workspace import Source, digest_of
from splitlab.ui import widgets
from splitlab.ui.components import confusion_matrix
from splitlab.ui.session import session

_MARKS: dict[str, Literal[".", ","]] = {"point": ".", "comma": ","}
_MARK_LABELS = {"detect": "Automatic", "point": "Point", "comma": "Comma"}
_DAY_FIRST = {"day": True, "month": False}
_DATE_LABELS = {"model": "As in training", "day": "Day first", "month": "Month first"}
_ROWS, _CELL = "rows to score", "scored cell"
_MOST_EXPLAINED_BYTES = 5_000_000


def from_file(analysis: Analysis, model: Classifier, identity: object) -> None:
    state, is_own, source = session(), not isinstance(identity, Source), analysis.workspace.data.source
    widgets.uploader("Rows to predict. Columns are matched by name; extra ones are kept.", "rows", _receive)
    if not (choices := _row_choices(analysis, model, is_own)):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = widgets.keyed_choice(widgets.switch, "Rows", _ROWS, choices, label_visibility="collapsed")
        upload = state.rows_to_predict if chosen == "upload" else None
        data, options = upload[1] if upload else analysis.content(source), source.options
        if upload:
            st.text(upload[0])
        reasons = widgets.entry(st.toggle, "Reasons", "reasons", _are_reasons_quick(model, data))
        probabilities = widgets.entry(st.toggle, "Every class's probability", "probabilities", False)
        if upload:
            with st.popover("Reading options"):
                options = _reading_options(analysis)
    extras = Extras(probabilities, reasons, analysis.dataset.train.X.index.to_numpy() if is_own else None)

    def score(progress: Progress) -> Predictions:
        if chosen == "test":
            return predict_rows(model, analysis.dataset.test, extras, progress)
        recipe = analysis.prepared.recipes.get(analysis.dataset.target) if is_own else None
        return predict_file(
            model, data, options, analysis.limits, **vars(extras), target_recipe=recipe, progress=progress
        )

    rows = (digest_of(data), options) if upload else (chosen, analysis.workspace.data)
    result = _remembered(("predictions", identity, rows, probabilities, reasons), score, analysis, data)
    known = {note.text for note in analysis.table.notes} if is_own else set()
    for note in result.notes_besides(known)[:20]:
        widgets.say(note.text, st.warning)
    if chosen == "table" and is_own:
        widgets.remark("These rows include the training rows, which flatters the score.")
    elif not upload and not is_own:
        widgets.remark("If the saved model was trained on these rows, that flatters the score.")
    _show(result)


def _are_reasons_quick(model: Classifier, data: bytes) -> bool:
    """Many rows share a rule's words, but each has nearest rows of its own."""
    return not is_heavy_file(data) if isinstance(model, KNN) else len(data) <= _MOST_EXPLAINED_BYTES


def _receive(name: str, data: bytes) -> None:
    session().rows_to_predict = name, data
    if session().chosen(_ROWS) not in (None, "upload"):
        session().choose(_ROWS, "upload")


def _row_choices(analysis: Analysis, model: Classifier, is_own: bool) -> dict[str, str]:
    """The table's rows are offered to a saved model only if they have its columns."""
    choices = {"upload": "Your file"} if session().rows_to_predict else {}
    if is_own or None not in find_columns([column.aliases for column in model.columns_], analysis.dataset.features):
        if len(analysis.dataset.test) and (is_own or model.target_ == analysis.dataset.target):
            choices["test"] = "The test rows"
        choices["table"] = "The whole sample" if analysis.workspace.data.source.digest is None else "The whole table"
    return choices


def _remembered(key: tuple, score: Callable[[Progress], Predictions], analysis: Analysis, data: bytes) -> Predictions:
    with widgets.progress("Predicting…") as progress:
        return remember(key, lambda: score(progress), lambda: is_heavy_file(data) or analysis.is_heavy())


def _show(result: Predictions) -> None:
    summary, (heading, *findings) = result.summary, drift_texts(result.drift)
    left, right = (
        st.columns([3, 2]) if summary.scores and len(summary.classes) <= 6 else (st.container(), st.container())
    )
    with left:
        widgets.say(counts_text(summary))
        if summary.scores is not None:
            widgets.say(score_text(summary))
        for remark in summary.remarks:
            widgets.remark(remark)
        if findings:
            st.warning("\n".join([literal(heading), "", *(f"- {literal(text)}" for text in findings)]))
        else:
            widgets.remark(heading)
    given, added = result.table.columns[: -result.n_added], result.table.columns[-result.n_added :]
    shown = result.table[[*added, *given]]
    with right:
        cell = _matrix(result)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        widgets.table_downloads("Predictions", "predictions", lambda: result.table, len(result.table))
        if cell is not None:
            shown = shown.loc[result.lines_in(*cell)]
            st.button("Show all rows", on_click=session().choose, args=(_CELL, ()))
    widgets.rows(shown, height=360)


def _matrix(result: Predictions) -> list[int] | None:
    """Returns the cell that was clicked, if it has rows."""
    if (scores := result.summary.scores) is None:
        return None
    saved, n = session().chosen(_CELL), len(scores.classes)
    fits = isinstance(saved, list | tuple) and len(saved) == 2 and all(type(i) is int and 0 <= i < n for i in saved)
    cell = list(saved) if fits and scores.confusion[tuple(saved)] else None
    confusion_matrix(
        scores.classes, scores.confusion, "matrix-scored", cell, lambda at: session().choose(_CELL, tuple(at))
    )
    return cell


def _reading_options(analysis: Analysis) -> ReadOptions:
    return ReadOptions(
        encoding=widgets.entry(st.text_input, "Encoding", "rows encoding", "", placeholder="detect") or None,
        decimal=_MARKS.get(widgets.keyed_choice(st.selectbox, "Decimal mark", "rows decimal", _MARK_LABELS)),
        day_first=_DAY_FIRST.get(widgets.keyed_choice(st.selectbox, "Dates", "rows dates", _DATE_LABELS)),
        sheet=widgets.entry(st.text_input, "Sheet", "rows sheet", "", placeholder="the first table") or None,
        missing=analysis.workspace.data.source.options.missing,
    )
