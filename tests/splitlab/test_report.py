import html
import re

import pytest

from engine import RuleSet
from splitlab.output.report import to_report
from splitlab.state.samples import sample_workspace
from splitlab.ui.session import Session


def parts(state):
    return [html.unescape(re.sub("<[^>]+>", " ", part)) for part in to_report(state.analysis()).split("<h2>Method")]


@pytest.mark.parametrize("model", ["tree", "rules", "knn"])
def test_the_summary_is_true_of_the_chosen_model(model):
    state = Session(sample_workspace("churn"))
    state.set("rules.max_rules", 3)
    state.choose("model", model)
    analysis, (summary, method) = state.analysis(), parts(state)
    fitted = {"tree": analysis.tree(), "knn": analysis.knn()}.get(model)
    fitted = fitted or RuleSet(3).fit(analysis.dataset.train.X, analysis.dataset.train.y)
    test = analysis.dataset.test
    said, is_yes = fitted.predict(test.X) == "yes", (test.y == "yes").to_numpy()
    assert f"right on {(said == is_yes).mean():.1%} of 1,250 rows that it had not seen" in summary
    assert f"against {(~is_yes).mean():.1%} for always saying “no”" in summary
    assert f"finds {(said & is_yes).sum()} of the {is_yes.sum()} rows of “yes”" in summary
    assert set(re.findall(r"then (\w+)\.", summary)) == (set() if model == "knn" else {"yes"})
    if model == "rules":
        tested = {condition.column for rule in fitted.rules_ for condition in rule}
        assert {name for name in test.X if re.search(rf" {name} ", method)} == tested < set(test.X)


def test_a_model_that_is_no_better_than_the_baseline_says_so():
    state = Session(sample_workspace("churn"))
    assert "not clearly better" not in parts(state)[0]
    state.set("tree.max_depth", 0)
    assert "not clearly better" in parts(state)[0]


def test_the_top_rules_have_the_default_when_it_finds_the_most():
    state = Session(sample_workspace("churn"))
    state.choose("model", "rules")
    state.set("rules.max_rules", 5)
    state.set("costs", (("yes", 5.0),))
    summary = parts(state)[0]
    assert "6. Otherwise yes." in summary
    assert re.findall(r"(\d)\. (?:If|Otherwise)", summary) == ["2", "3", "4", "5", "6"]


def test_a_threshold_beyond_every_rule_is_named_and_so_is_a_worse_model():
    state = Session(sample_workspace("churn"))
    state.choose("model", "rules")
    state.set("rules.max_rules", 3)
    assert "every rule gives" not in parts(state)[0]
    state.set("threshold", ("yes", 0.001))
    summary = parts(state)[0]
    assert "every rule gives “yes”" in summary
    assert "By accuracy, the model is worse than" in summary


def test_the_range_from_a_split_by_time_is_not_promised_for_later_periods():
    state = Session()
    assert "tested period only" not in parts(state)[0]
    state.set("data.split.by", (state.analysis().dataset.numeric[1],))
    state.set("data.split.method", "time")
    assert "tested period only" in parts(state)[0]
