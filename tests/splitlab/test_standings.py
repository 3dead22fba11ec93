"""Compare's table fills in while the models are validated."""

import re

from splitlab.results.cache import forget
from splitlab.results.comparison import Comparison
from splitlab.state.samples import sample_workspace
from splitlab.ui.actions import with_roles
from splitlab.ui.charts.models import lift
from splitlab.ui.session import Session
from splitlab.ui.views.compare import standings
from tests.splitlab.test_pages import started
from tests.splitlab.test_target import change


def test_every_row_keeps_its_place_while_the_figures_arrive(monkeypatch):
    drawn, table = [], standings._table
    monkeypatch.setattr(standings, "_table", lambda *arguments: drawn.append(table(*arguments)) or drawn[-1])
    forget()
    app = started(Session(sample_workspace("iris"))).switch_page("pages/compare.py").run()
    (names,) = {tuple(re.findall(r"<tr[^>]*><td>([^<]+)", html)) for html in drawn}
    filled = [html.count(" ms<") for html in drawn]
    assert list(dict.fromkeys(filled)) == list(range(1, len(names) + 1))
    drawn.clear()
    app.run()
    assert len(drawn) == 1


def baseline_alone(analysis):
    return Comparison(
        analysis, {"Majority": "baseline"}, {"Majority": None}, {"Majority": analysis.validate(None, 10)}, {}
    )


def test_the_baseline_has_no_lift():
    comparison = baseline_alone(Session(sample_workspace("iris")).analysis())
    assert lift(comparison.rankings, 1).data[0]["name"] == "Majority (1.00)"


def test_predictions_carry_the_weights_that_their_scores_need():
    state = Session(sample_workspace("iris"))
    dataset = change(state, with_roles, {"sepal width": "weight"})
    comparison = baseline_alone(state.analysis())
    assert comparison.out_of_fold_predictions()["weight"].tolist() == dataset.train.weights.tolist()
    assert comparison.test_predictions()["weight"].tolist() == dataset.test.weights.tolist()
