"""The table of models, and what can be done with it: use one, pin one, take the predictions."""

from dataclasses import replace
from functools import partial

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
from splitlab.results.trials import sampled
from splitlab.state.workspace import MOST_PINS, Setup, TreeSetup
from splitlab.ui import widgets
from splitlab.ui.components.row_buttons import button, listen, with_endings
from splitlab.ui.failures import explained
from splitlab.ui.session import session

# A larger table is compared on a sample, until the user asks for all of it.
_QUICK_CELLS = 80_000
_ODD_AREA = 0.02
# The order of work, by a contender's key: the quick ones first, and those that search last.
_TURNS = {"baseline": -2, "one rule": -1, "rules": 1, "compact": 2}


def run(analysis: Analysis) -> Comparison:
    train, models = analysis.dataset.train, contenders(analysis.workspace, analysis.dataset, analysis.measure)
    setups = {model.name: model.setup for model in models}
    at_most: int | None = max(_QUICK_CELLS // train.X.shape[1], 500)
    if len(train) <= (at_most or 0) or session().chosen("all rows") == train.X.size:
        at_most = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.setting(st.number_input, "Folds", "folds", min_value=2, max_value=20, width=120)
        rows = sampled(analysis.dataset.train, at_most)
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
    comparison = Comparison(analysis, {model.name: model.key for model in models}, setups, {}, {}, at_most)
    slot = st.empty()
    listen(partial(_use, comparison))
    results, failures = comparison.results, comparison.failures

    def report(name: str, done: int, total: int) -> None:
        if results:  # The baseline, which takes a moment, gives the columns.
            slot.html(_table(comparison, (name, f"{done / total:.0%} done")))

    for model in sorted(models, key=lambda model: _TURNS.get(model.key, 0)):
        try:
            results[model.name] = analysis.validate(
                model.setup, analysis.workspace.folds, at_most_rows=at_most, progress=partial(report, model.name)
            )
        except Exception as error:
            failures[model.name] = explained(error)
    if not results:
        slot.empty()
        raise Problem(next(iter(failures.values())))
    slot.html(_table(comparison))
    return replace(comparison, results={name: results[name] for name in setups if name in results})


def _use(comparison: Comparison, key: object) -> None:
    if setup := next((comparison.setups[name] for name in comparison.results if comparison.keys[name] == key), None):
        session().update(lambda workspace: with_model_in_use(workspace, setup))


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
    return figures | {
        "Mean size": "" if setup is None else kind_of(setup).show_size(round(result.size)),
        "Time per fold": f"{1000 * result.seconds:,.0f} ms",
    }


def _settings(analysis: Analysis, setup: Setup | None) -> str:
    ignores_costs = analysis.measure.costs and isinstance(setup, TreeSetup) and not setup.tree.follows_costs
    return f"{describe(setup)}, not shaped by costs" if ignores_costs else describe(setup)


def _table(comparison: Comparison, under_way: tuple[str, str] | None = None) -> str:
    """Every model has its row from the start. `under_way` is (the model being validated, how far it is)."""
    analysis, setups = comparison.analysis, comparison.setups
    in_use = None if analysis.chosen_model_file() else setup_in_use(analysis.workspace)
    figures = {name: _figures(comparison, name) for name in comparison.results}
    header, rows, endings = list(next(iter(figures.values()))), [], []
    for name, setup in setups.items():
        cells = list(figures[name].values()) if name in figures else [""] * len(header)
        if name in comparison.failures:
            cells[0] = "No result"
        about = comparison.failures.get(name) or _settings(analysis, setup)
        rows.append([f"{name} *" if is_hand_tuned(setup) else name, *cells, about])
        if under_way and name == under_way[0]:
            endings.append(under_way[1])
        elif setup is None or name not in figures:
            endings.append("")
        else:
            endings.append("In use" if setup == in_use else button("Use this model", comparison.keys[name], name))
    leaders = [] if under_way else [list(setups).index(list(figures)[place]) for place in comparison.leaders]
    return with_endings(markup.table(["Model", *header, "Settings"], rows, strong=leaders), endings)


def footnotes(comparison: Comparison) -> None:
    analysis, setups = comparison.analysis, comparison.setups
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
