"""The cut studio."""

from typing import Any

import streamlit as st
from msgspec.structs import replace

from engine.cuts import MAX_CUTS
from engine.cuts.analysis import mdl_cuts
from engine.distributions import histogram
from engine.evaluation.measure import shown_difference
from splitlab.output import markup
from splitlab.output.palette import class_colours
from splitlab.problems import counted
from splitlab.reading.typed_values import show_points
from splitlab.results import binning
from splitlab.results.model_kinds.registry import is_hand_tuned
from splitlab.results.model_kinds.trees import tree_on_cuts, tree_setup
from splitlab.results.profile import Profile
from splitlab.state.workspace import CutSettings, with_entry, with_value
from splitlab.ui import widgets
from splitlab.ui.charts import cuts as charts
from splitlab.ui.charts.columns import histograms
from splitlab.ui.components import cut_editor
from splitlab.ui.session import Session, session
from splitlab.ui.views.explore import class_legend
from splitlab.ui.views.scores import validation_title

SCORE_BUTTON = "Score a tree on cuts"
COMING, NOT_STARTED = ("…", ""), ("Not started", f"press “{SCORE_BUTTON}”")
_LISTED_COLUMNS = 60


def _with_cuts(settings: CutSettings, name: str, cuts: int | tuple[float, ...]) -> CutSettings:
    return replace(settings, columns=with_entry(settings.columns, name, None if cuts == settings.count else cuts))


def _set_cuts(name: str, cuts: int | tuple[float, ...]) -> None:
    session().set("cuts", _with_cuts(session().workspace.cuts, name, cuts))


def move_cuts(state: Session, name: str, points: tuple[float, ...], index: int) -> None:
    """Take the points from the editor, unless that would add or lose a cut."""
    moved = tuple(sorted(set(points)))
    if len(moved) == len(Profile(state.analysis()).cuts(name).points):
        state.set("cuts", _with_cuts(state.workspace.cuts, name, moved))
        state.choose("moving", moved.index(points[index]))


def editor(profile: Profile, name: str) -> None:
    points = profile.cuts(name).points

    def show_bin(index: int) -> None:
        session().choose("bin", index)
        session().choose("cuts tab", "rows")

    cut_editor(
        *histogram(profile.ordered(name)),
        class_colours(profile.dataset.classes),
        points,
        profile.optimal_cuts(name, len(points)).points,
        step=binning.drag_step(profile, name),
        is_date=profile.dataset.roles[name] == "date",
        on_move=lambda moved, index: move_cuts(session(), name, moved, index),
        on_bin=show_bin,
    )


def _count_slider(name: str, count: int) -> None:
    widgets.controlled(
        st.slider, "Number of cuts", "n cuts", count, lambda new: _set_cuts(name, new), min_value=1, max_value=MAX_CUTS
    )


def _shared_settings() -> None:
    with st.popover("All columns"):
        widgets.setting(
            widgets.switch, "Impurity", "cuts.criterion", options=["gini", "entropy"], format_func=str.capitalize
        )
        widgets.setting(
            st.slider, "Cuts for columns that you have not changed", "cuts.count", min_value=1, max_value=MAX_CUTS
        )


def before_search(profile: Profile, name: str, picture: Any, side: Any) -> bool:
    """While a long search waits for its button, show the column uncut, and the settings that could shorten it."""
    seconds, settings = profile.search_seconds([name], also_by_hand=True), profile.analysis.workspace.cuts
    if widgets.may_search(seconds):
        return False
    chosen = dict(settings.columns).get(name, settings.count)
    with side:
        _count_slider(name, chosen if isinstance(chosen, int) else len(chosen))
        _shared_settings()
    with picture:
        widgets.asked_to_search("Find the exact cuts", seconds)
        widgets.chart(histograms(profile, name))
        class_legend(profile)
    return True


def controls(profile: Profile, name: str) -> None:
    column, points, state = profile.encoded(name)[0], profile.cuts(name).points, session()
    _count_slider(name, len(points))
    widgets.controlled(
        st.text_input,
        "Cuts: drag the lines, or type",
        "typed cuts",
        show_points(column, points),
        lambda text: state.update(
            lambda w: with_value(
                w, "cuts.columns", with_entry(w.cuts.columns, name, binning.typed_cuts(profile, name, text))
            )
        ),
        help="A cut at c separates x ≤ c from x > c. Typed cuts stay exactly as typed.",
    )
    by_hand = isinstance(dict(profile.analysis.workspace.cuts.columns).get(name), tuple)
    with st.container(horizontal=True, gap="xsmall"):
        st.button("Reset to optimal", disabled=not by_hand, on_click=_set_cuts, args=(name, len(points)))
        _shared_settings()
    suggested = len(profile.analysis.cached(("mdl", name), lambda: mdl_cuts(profile.ordered(name))))
    limit = f" At most {MAX_CUTS} can be set here." if suggested > MAX_CUTS else ""
    st.caption(
        f"Fayyad and Irani's MDL rule suggests **{counted(suggested, 'cut') if suggested else 'no cut'}**: more would"
        f" cost more bits to describe than they save.{limit}"
    )
    if len(points) == len(profile.ordered(name).values) - 1 and not by_hand:
        st.caption("Every gap between this column's values has a cut.")


def figures(profile: Profile, name: str, slot: Any, score: tuple[str, str]) -> None:
    """The tree's score takes longest, so the row is drawn first without it."""
    analysis, cuts = profile.analysis, profile.cuts(name)
    settings = analysis.workspace.cuts
    optimum = profile.optimal_cuts(name, len(cuts.points)).impurity
    uncut = profile.ordered(name).cut_at([], settings.criterion).impurity
    shown, least = f"{cuts.impurity:.4f}", f"{optimum:.4f}"
    is_optimal = cuts.impurity - optimum < 1e-12
    row = [
        (f"{settings.criterion.capitalize()} of the bins", shown, f"from {uncut:.4f} uncut"),
        (
            "Above the optimum",
            f"{0 if is_optimal else shown_difference(shown, least):.4f}",
            "these cuts are optimal" if is_optimal else f"▲ marks the optimal cuts: {least}",
        ),
        (f"{validation_title(analysis)} of {tree_on_cuts(analysis.workspace.tree).algorithm} on cuts", *score),
    ]
    slot.html(markup.figures(row))


def validation(profile: Profile, name: str) -> tuple[str, str]:
    """(the tree's score, how it compares with the score that "Reset to optimal" would show)"""
    analysis, settings, measure = profile.analysis, profile.analysis.workspace.cuts, profile.analysis.measure
    tree = tree_on_cuts(analysis.workspace.tree)
    setup = tree_setup(tree, settings)
    now, remarks = analysis.quick_score(setup), []
    if isinstance(dict(settings.columns).get(name), tuple):
        reset = analysis.quick_score(tree_setup(tree, _with_cuts(settings, name, len(profile.cuts(name).points))))
        remarks.append(f"{measure.show_gap(now, reset, signed=True)} against the optimal cuts ({measure.show(reset)})")
    if is_hand_tuned(setup):
        remarks.append("may be optimistic")
    return measure.show(now), "; ".join(remarks)


def bins(profile: Profile, name: str) -> None:
    with st.container(key="bins"):
        widgets.table(*binning.bin_table(profile, name))
    left_out = len(profile.train) - int(profile.ordered(name).n_rows)
    blanks = f" {counted(left_out, 'row')} with a missing value left out." if left_out else ""
    st.caption(f"Cuts are fitted on the training rows only.{blanks}")


def impurity(profile: Profile, name: str) -> None:
    n_cuts, n_values = len(profile.cuts(name).points), len(profile.ordered(name).values)
    moving = widgets.choice(
        widgets.switch,
        "Cut being moved",
        "moving",
        range(n_cuts),
        format_func=lambda i: f"Cut {i + 1}",
        label_visibility="collapsed",
    )
    left, right = st.columns(2) if n_cuts == 2 and n_values > 2 else (st.container(), None)
    with left:
        widgets.chart(charts.curve(profile, name, moving))
    if right:
        with right:
            widgets.chart(charts.landscape(profile, name))
    if n_values > (charts.LANDSCAPE_PLACES if right else charts.CURVE_PLACES):
        st.caption(f"Drawn at an even sample of the {n_values:,} values. The optimum is exact.")


def bin_rows(profile: Profile, name: str) -> None:
    names = binning.bin_names(profile.encoded(name)[0], profile.cuts(name).points)
    index = widgets.choice(st.selectbox, "Bin", "bin", range(len(names)), format_func=names.__getitem__, width=320)
    widgets.rows(profile.train.take(binning.rows_in_bin(profile, name, index)).table())


def all_columns(profile: Profile) -> None:
    dataset = profile.dataset
    if not widgets.asked_to_search("Cut every column", profile.search_seconds(dataset.numeric)):
        return
    with st.container(horizontal=True, gap="xsmall"):
        widgets.table_downloads("Cut table", "cuts", lambda: binning.cut_table(profile), len(dataset.numeric))
        widgets.table_downloads(
            "Binned data", "binned", lambda: binning.binned_data(profile), sum(map(len, dataset.parts.values()))
        )
    if len(dataset.numeric) <= _LISTED_COLUMNS:
        widgets.table(*binning.cut_rows(profile))
