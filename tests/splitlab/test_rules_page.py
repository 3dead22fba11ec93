"""The figures beside each rule, recomputed from its rows."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from engine import C45, RuleSet
from engine.rules.listing import FAILS, WEAKER, RuleListing, Tally
from splitlab.output.spreadsheets import to_xlsx
from splitlab.results.costs import with_cost
from splitlab.results.model_kinds.registry import setups_in_use
from splitlab.results.rule_table import rule_table, saved_rules
from splitlab.state.samples import sample_workspace
from splitlab.state.sharing import from_token, to_token
from splitlab.ui.session import Session
from tests.splitlab.test_pages import started
from tests.tables import random_table


def table_of(state, section):
    return rule_table(state.analysis(), setups_in_use(state.workspace)[section])


@pytest.mark.parametrize("section", ["tree", "rules"])
@pytest.mark.parametrize("sample", ["churn", "penguins", "votes"])
def test_the_workbook_has_each_rules_true_figures(sample, section):
    state = Session(sample_workspace(sample))
    analysis, table = state.analysis(), table_of(state, section)
    sheet = pd.read_excel(io.BytesIO(to_xlsx(table.frame())), engine="calamine").set_index("Rule")
    for part, title, rows in (
        ("training", "Training", analysis.dataset.train),
        ("test", "Held out", analysis.dataset.test),
    ):
        assert sheet[f"{title}: rows"].sum() == len(rows)
        for number, line in sheet[sheet[f"{title}: rows"] > 0].iterrows():
            own, label = rows.take(table.places[part] == number - 1), analysis.interest or line["Class"]
            hits = binomtest(int((own.y == label).sum()), len(own))
            expected = [hits.statistic, *hits.proportion_ci(method="wilson"), hits.statistic / (rows.y == label).mean()]
            names = [f"{title}: {name}" for name in ("rate", "rate, 95% from", "rate, 95% to", "lift")]
            assert line[names].tolist() == pytest.approx(expected, abs=1e-4)
            assert set(table.listing.model.predict(own.X.dropna())) <= {line["Class"]}


def test_rules_that_do_not_hold_up_are_marked():
    listing = RuleListing(C45().fit({"x": list("abcde") * 40}, ["p", "p", "p", "p", "q"] * 40))
    training = Tally(listing.counts, listing.verdicts)
    held_out = Tally(np.array([[19, 1], [30, 10], [4, 6], [0, 0], [0, 3]]), listing.verdicts)
    assert listing.marks(training, held_out).tolist() == ["", WEAKER, FAILS, "", ""]
    listing.model.set_params(threshold=0.7)
    assert listing.marks(training, held_out)[2] == WEAKER


def test_sorting_by_rate_puts_rules_without_rows_last():
    table = table_of(Session(sample_workspace("digits")), "tree")
    test = table.tallies["test"]
    for falling in (False, True):
        order = table.in_order("test rate", falling=falling)
        with_rows = order[: (test.rows > 0).sum()]
        assert len(with_rows) < len(order) == len(table.reached)
        assert test.rates[with_rows].tolist() == sorted(test.rates[test.rows > 0], reverse=falling)


def test_costs_shape_the_rules_once_and_survive_a_link():
    state = Session(sample_workspace("churn"))
    state.set("rules.max_rules", 4)
    plain = state.analysis().scores(setups_in_use(state.workspace)["rules"])[0]
    state.update(lambda workspace: with_cost(workspace, "yes", 20))
    state = Session(from_token(to_token(state.workspace), 10_000)[0])
    model, measure = table_of(state, "rules").listing.model, state.analysis().measure
    assert model.n_rules_ <= 4
    assert model.fitted().verdicts.tolist() == (model.counts_[:, 1] * 20 > model.counts_[:, 0]).tolist()
    assert measure.of(state.analysis().scores(setups_in_use(state.workspace)["rules"])[0]) < measure.of(plain)


def test_a_saved_rule_set_opens_on_every_page():
    model, state = RuleSet(5).fit(*random_table(1, 300)), Session()
    assert saved_rules(model, "c1").frame()["Training: rows"].tolist() == model.counts_.sum(axis=1).tolist()
    state.open_model("rules.json", model.to_json().encode())
    app = started(state)
    for page in ("tree", "predict", "rules"):
        app.switch_page(f"pages/{page}.py").run()
        assert [*app.exception, *app.error] == []
    assert app.code[0].value.strip() == model.to_rules().strip()
