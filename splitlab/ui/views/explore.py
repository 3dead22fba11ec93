"""The Explore page's pictures. All are of the training rows."""

import numpy as np
import streamlit as st

from engine.wording import literal
from splitlab.datasets.orders import class_order
from splitlab.output import markup
from splitlab.output.palette import class_colours
from splitlab.results.profile import Profile
from splitlab.ui import widgets
from splitlab.ui.charts import columns as charts

_STYLES = {"violins": "Violins", "histograms": "Histograms"}
_RANKINGS = {"gain": "Gain", "gain_ratio": "Gain ratio", "gini": "Gini"}
_LISTED_COLUMNS = 200
_BEST_COLUMNS = 8
_GALLERY_IMAGES = 12
_AT_ONCE_SECONDS = 0.5


def class_legend(profile: Profile) -> None:
    classes = profile.dataset.classes
    st.html(markup.legend(classes, class_colours(classes, classes)))


def distributions(profile: Profile) -> None:
    dataset = profile.dataset
    with st.container(horizontal=True, vertical_alignment="center"):
        best = set(profile.best_first()[:4])
        default = [name for name in dataset.features if name in best]
        names = widgets.choices(
            "Columns", "shown", dataset.features, default, max_selections=8, label_visibility="collapsed", wrap=True
        )
        spread = [name for name in names if name in dataset.numeric and not charts.has_few_values(profile, name)]
        style = (
            widgets.keyed_choice(
                widgets.switch, "Style", "style", _STYLES, label_visibility="collapsed", disabled=not spread
            )
            if any(name in dataset.numeric for name in names)
            else ""
        )
    if not names:
        st.caption("Choose a column to see how its values differ between the classes.")
        return
    class_legend(profile)
    with st.container(key="distributions"):
        for name in names:
            if name not in dataset.numeric:
                widgets.chart(charts.category_bars(profile, name), key=f"bars.{name}")
            elif not len(profile.ordered(name).values):
                widgets.remark(f"{name} is always missing.")
            elif name not in spread:
                widgets.chart(charts.value_bars(profile, name), key=f"bars.{name}")
            else:
                shape = charts.violins if style == "violins" else charts.histograms
                widgets.chart(shape(profile, name), key=f"shape.{name}")
    if spread and style == "violins" and np.bincount(profile.train.labels).max() > charts.VIOLIN_POINTS:
        st.caption(f"A violin is drawn from {charts.VIOLIN_POINTS} evenly spaced quantiles of its class's rows.")


def scatter_matrix(profile: Profile) -> None:
    usable = profile.best_numeric()
    names = widgets.choices("Columns", "scatter", usable, usable[:4], max_selections=5, label_visibility="collapsed")
    if len(names) < 2:
        st.caption("Choose at least two numeric columns.")
        return
    class_legend(profile)
    widgets.chart(charts.scatter_matrix(profile, names))
    if len(profile.train) > charts.SCATTER_POINTS:
        st.caption(f"A random sample of {charts.SCATTER_POINTS:,} of the {len(profile.train):,} training rows.")


def missing_values(profile: Profile) -> None:
    missing = profile.missing()
    if not missing:
        st.markdown("No training row has a missing value.")
        return
    order = class_order(profile.dataset.classes)
    rows = [
        [name, count, f"{count / len(profile.train):.1%}", *(f"{share:.1%}" for share in shares[order])]
        for name, count, shares in missing[:_LISTED_COLUMNS]
    ]
    widgets.table(
        ["Column", "Missing", "Of training rows", *(f"Of {label}" for label in profile.dataset.classes[order])], rows
    )
    st.caption(
        "C4.5 and ID3 send a missing value down every branch, in shares. CART and Compact send it to one side, learnt"
        " for each test. KNN counts it as a full difference on that column."
    )


def _pictures(profile: Profile, rows: np.ndarray) -> list[np.ndarray]:
    side = profile.dataset.image_side
    assert side is not None
    return charts.image_pixels(
        rows, side, profile.analysis.cached("darkest", lambda: float(profile.train.X.max().max()))
    )


def images(profile: Profile, rows: np.ndarray, captions: list[str]) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        for picture, caption in zip(_pictures(profile, rows), captions, strict=True):
            st.image(picture, literal(caption), width=72, output_format="PNG")


def gallery(profile: Profile) -> None:
    st.caption(f"The first {_GALLERY_IMAGES} training images of each class.")
    for index in class_order(profile.dataset.classes):
        rows = np.flatnonzero(profile.train.labels == index)[:_GALLERY_IMAGES]
        if len(rows):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(profile.dataset.classes[index], width=30)
                strip = np.hstack(_pictures(profile, profile.train.X.iloc[rows].to_numpy()))
                st.image(strip, width=44 * len(rows), output_format="PNG")


def is_ranked_at_once(profile: Profile) -> bool:
    return profile.ranking_seconds() <= _AT_ONCE_SECONDS


def ranking(profile: Profile) -> None:
    if not widgets.asked_to_search("Rank the columns by their exact cuts", profile.ranking_seconds()):
        return
    by = widgets.choice(widgets.switch, "Columns ranked by", "ranking", list(_RANKINGS), format_func=_RANKINGS.get)
    ranked = profile.ranking().sort_values(by, ascending=by == "gini", kind="stable")
    place, n_columns = st.container(key="ranking"), len(ranked)
    if n_columns > _BEST_COLUMNS:
        more = f"all {n_columns}" if n_columns <= _LISTED_COLUMNS else f"the best {_LISTED_COLUMNS} of {n_columns:,}"
        is_long = widgets.entry(st.toggle, f"Show {more} columns", "long ranking", False)
        ranked = ranked.head(_LISTED_COLUMNS if is_long else _BEST_COLUMNS)
    rows = [[name, *(f"{value:.4f}" for value in row)] for name, *row in ranked.itertuples()]
    # A browser breaks a line at a space or a hyphen, but at an underscore only if told to.
    place.html(markup.table(["Column", *_RANKINGS.values()], rows).replace("_", "_<wbr>"))
    sampled = f" From a sample of {profile.n_ranked_rows:,} rows." if profile.n_ranked_rows < len(profile.train) else ""
    st.caption(
        "Gain is the doubt removed, in bits; Gini is the impurity left. Numbers are judged on their bins from the"
        f" Cuts page.{sampled}"
    )


def class_balance(profile: Profile) -> None:
    classes = profile.dataset.classes
    st.markdown("Class balance of the training rows")
    order = class_order(classes)
    st.html(
        markup.bars(
            classes[order], profile.class_counts()[order].round(2).tolist(), class_colours(classes[order], classes)
        )
    )
