"""The table of models, and what can be done with it: use one, pin one, take the predictions."""

import streamlit as st

from splitlab.output import markup
from splitlab.output.spreadsheets import to_csv
from splitlab.problems import Problem, counted, quoted
from splitlab.results.analysis import Analysis
from splitlab.results.comparison import Comparison
from splitlab.results.model_kinds.registry import (
    contenders,
    describe,
    is_hand_tuned,
    kind_of,
    setup_in_use,
    with_model_in_use,
)
from splitlab.state.workspace import MOST_PINS, TreeSetup
from splitlab.ui import widgets
from splitlab.ui.components.row_buttons import button, table_with_buttons
from splitlab.ui.failures import explained
from splitlab.ui.session import session

# A larger table is compared on a sample, until the user asks for all of it.
_QUICK_CELLS = 80_000
_ODD_AREA = 0.02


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
        folds = analysis.usable_folds(analysis.workspace.folds, at_most)
        if analysis.dataset.times is None:
            method = f"Stratified cross-validation on {which} training rows, with the same {folds} folds for all."
        else:
            method = f"Validation in time on {which} training rows: {counted(folds, 'period')}, each predicted from the"
            method += " rows before it."
        st.caption(f"{method} Cuts, scaling and categories are refitted in each.")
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
    return Comparison(analysis, {model.name: model.key for model in models}, setups, results, failures, at_most)


def _figures(comparison: Comparison, name: str) -> dict[str, str]:
    """With a class of interest, its own figures take the place of those that weigh all classes."""
    result, setup, label = comparison.results[name], comparison.setups[name], comparison.interest
    measure = comparison.analysis.measure
    figures = {measure.name.capitalize(): measure.show(measure.of(result))}
    figures |= {"Accuracy": f"{result.accuracy:.1%}", "95% interval": "{:.1%} to {:.1%}".format(*result.interval)}
    if label is None:
        figures |= {"Balanced": f"{result.balanced_accuracy:.1%}", "Kappa": f"{result.kappa:z.3f}"}
    else:
        figures |= {"AUC": f"{result.roc_area(label):.3f}", "Recall": f"{result.recall[label]:.1%}"}
    ignores_costs = measure.costs and isinstance(setup, TreeSetup) and not setup.tree.follows_costs
    return figures | {
        "Mean size": "" if setup is None else kind_of(setup).show_size(round(result.size)),
        "Time per fold": f"{1000 * result.seconds:,.0f} ms",
        "Settings": f"{describe(setup)}, not shaped by costs" if ignores_costs else describe(setup),
    }


def table(comparison: Comparison) -> None:
    analysis, setups = comparison.analysis, comparison.setups
    in_use = None if analysis.chosen_model_file() else setup_in_use(analysis.workspace)

    def ending(name: str) -> str:
        if setups[name] is None or name in comparison.failures:
            return ""
        return "In use" if setups[name] == in_use else button("Use this model", comparison.keys[name], name)

    def use(key: object) -> None:
        if setup := next((setups[name] for name in comparison.results if comparison.keys[name] == key), None):
            session().update(lambda workspace: with_model_in_use(workspace, setup))

    figures = {name: _figures(comparison, name) for name in comparison.results}
    header = ["Model", *next(iter(figures.values()))]
    rows = [[f"{name} *" if is_hand_tuned(setups[name]) else name, *row.values()] for name, row in figures.items()]
    rows += [[name, "No result", *[""] * (len(header) - 3), why] for name, why in comparison.failures.items()]
    endings = [ending(name) for name in (*comparison.results, *comparison.failures)]
    table_with_buttons(markup.table(header, rows, strong=comparison.leaders), endings, use)
    notes = [] if comparison.interest is None else [f"AUC and recall are for {quoted(analysis.interest)}."]
    if comparison.interest is not None:
        notes += [
            "AUC ranks the rows of all folds together, and the folds' class shares differ, so even one class for every"
            f" row gets {area:.3f} and not 0.5."
            for name, result in comparison.results.items()
            if setups[name] is None and abs((area := result.roc_area(comparison.interest)) - 0.5) >= _ODD_AREA
        ]
    if any(map(is_hand_tuned, setups.values())):
        notes.append(
            "* Cuts or splits placed by hand cannot be refitted in each fold, so this score may be optimistic."
        )
    if notes:
        widgets.remark(" ".join(notes))


def pins(comparison: Comparison) -> None:
    pinned = comparison.analysis.workspace.pins
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        st.caption("Keep in the table:", width="content")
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
        _downloads(comparison)


def _downloads(comparison: Comparison) -> None:
    with st.popover("Predictions"):
        st.caption("Each row's line and class, with every model's class and unrounded probabilities.")
        widgets.download(
            "Out of fold (CSV)", "out-of-fold-predictions.csv", lambda: to_csv(comparison.out_of_fold_predictions())
        )
        if len(comparison.analysis.dataset.test):
            widgets.download("Test rows (CSV)", "test-predictions.csv", lambda: to_csv(comparison.test_predictions()))
