"""What Explore and Cuts show for awkward tables."""

import numpy as np
import pandas as pd

from splitlab.results import binning
from splitlab.results.profile import Profile
from splitlab.ui.charts import columns as charts
from splitlab.ui.charts.figure import wrapped
from splitlab.ui.session import Session
from splitlab.ui.views import explore
from tests.splitlab.test_figures import figures, opened, table


def with_classes(n_classes, n_columns=2):
    """Class c<k> has 4 × (k + 2) rows."""
    labels, rng = np.repeat(np.arange(n_classes), 4 * (np.arange(n_classes) + 2)), np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(len(labels), n_columns)).round(2)).add_prefix("x")
    frame = frame.assign(year=2017 + labels % 2, label=[f"c{k}" for k in labels])
    state = Session()
    state.open_file("t.csv", frame.to_csv(index=False).encode())
    state.set("data.split.method", "all")
    return state


def test_bins_list_classes_as_the_charts_do():
    header, rows = binning.bin_table(Profile(with_classes(12).analysis()), "x0")
    assert header[2:-1] == [f"c{k}" for k in range(12)]
    assert np.sum([row[2:-1] for row in rows], axis=0).tolist() == [4 * (k + 2) for k in range(12)]


def test_many_violins_get_a_line_each():
    figure = charts.violins(Profile(with_classes(20).analysis()), "x0")
    assert [(violin.y0, violin.name) for violin in figure.data] == [(k, f"c{k}") for k in range(20)]
    assert figure.layout.height > 20 * 14


def test_two_years_are_two_bars():
    state = with_classes(2)
    profile = Profile(state.analysis())
    bars = charts.value_bars(profile, "year")
    assert [list(bar.y) for bar in bars.data] == [[8, 0], [0, 12]]
    for figure in (bars, charts.scatter_matrix(profile, ["year", "x0"])):
        assert list(figure.layout.xaxis.ticktext) == ["2017", "2018"]
    state.choose("shown", ("year",))
    (chart,) = opened(state, "explore").get("plotly_chart")
    assert "violin" not in chart.proto.spec


def test_titles_wrap_between_words_and_stay_text():
    assert wrapped("no_of_special_requests", 14) == "no_of_<br>special_<br>requests"
    assert wrapped("<b> one two three four", 5) == "&lt;b&gt;<br>one<br>two…"


def test_cleared_columns_stay_cleared_and_lost_ones_give_way():
    state = with_classes(2)
    app = opened(state, "explore").multiselect(key="view.shown").set_value([]).run()
    assert (app.multiselect(key="view.shown").value, len(app.get("plotly_chart"))) == ([], 0)
    state.choose("shown", ("gone",))
    assert len(opened(state, "explore").get("plotly_chart")) == 3


def test_the_ranking_says_that_there_is_more():
    app = opened(with_classes(3, 16), "explore")
    assert (len(table(app, "Column")[0]), app.toggle[0].label) == (8, "Show all 17 columns")
    assert len(table(app.toggle[0].set_value(True).run(), "Column")[0]) == 17


def test_only_a_slow_ranking_comes_after_the_charts(monkeypatch):
    sent = []
    for part in ("ranking", "class_balance", "distributions"):
        monkeypatch.setattr(explore, part, lambda _, part=part: sent.append(part))
    opened(with_classes(2), "explore")
    assert sent == ["class_balance", "ranking", "distributions"]
    monkeypatch.setattr(Profile, "ranking_seconds", lambda _: 3)
    opened(with_classes(2), "explore")
    assert sent[3:] == ["class_balance", "distributions", "ranking"]


def test_a_score_that_waits_for_its_button_says_so(monkeypatch):
    monkeypatch.setattr(Profile, "search_seconds", lambda _, names, *__, **___: 4 * len(names))
    app = opened(with_classes(2), "cuts")
    assert list(figures(app).values())[-1][0] == "Not started"
    app = next(button for button in app.button if "Score a tree" in button.label).click().run()
    assert list(figures(app).values())[-1][0].endswith("%")
