import numpy as np
import pytest
from sklearn.metrics import accuracy_score

from engine import C45, ID3, KNN, cross_validate
from engine.evaluation.curves import pruning_curve
from engine.evaluation.measure import ACCURACY, Measure
from engine.evaluation.metrics import evaluate
from engine.evaluation.validation import Folds, corrected_t_test
from tests.tables import random_table, sample

COSTS = Measure((("c0", 1.0), ("c1", 9.0)))


def test_it_equals_a_count_row_by_row_even_with_a_class_that_training_lacks():
    (X, y), model = random_table(10), C45().fit(*random_table(0))
    y = y.mask(y.index % 10 == 0, "a new class")
    scores, predicted = evaluate(model, X, y), model.predict(X)
    costs = [9 if actual == "c1" else 1 for actual, guess in zip(y, predicted, strict=True) if actual != guess]
    assert (COSTS.of(scores), ACCURACY.of(scores)) == (sum(costs) / len(y), accuracy_score(y, predicted))


def test_the_best_is_the_most_accurate_or_the_cheapest_and_the_first_of_equals():
    values = [0.1 + 0.2, 0.9, 0.3, 0.9]
    assert (ACCURACY.ranking(values), ACCURACY.leaders(values), ACCURACY.best(values)) == ([1, 3, 0, 2], [1, 3], 1)
    assert (COSTS.ranking(values), COSTS.leaders(values), COSTS.best(values)) == ([0, 2, 1, 3], [0, 2], 0)


def test_a_gap_is_the_difference_of_the_figures_as_shown():
    assert ACCURACY.show_gap(0.9336, 0.9134, signed=True) == "+2.1 points"
    assert COSTS.show_gap(0.1234, 1000.2236, signed=True) == "-1,000.101 per row"
    assert Measure((("a", 0.001), ("b", 0.004))).show(0.000_123_4) == "0.000123"


def test_head_to_head_tests_the_gap_between_the_pooled_scores():
    first, second = (cross_validate(model, *sample("weather")) for model in (ID3(), KNN()))
    assert first.fold_accuracies.mean() != pytest.approx(first.accuracy)
    assert corrected_t_test(first, second).mean == pytest.approx(first.accuracy - second.accuracy)


def test_head_to_head_by_cost_equals_the_textbook_test_on_equal_folds():
    first, second = (cross_validate(model, *random_table(0), 6) for model in (C45(threshold=0.1), KNN()))
    gaps = np.array(
        [COSTS.of(first.where(first.fold == f)) - COSTS.of(second.where(first.fold == f)) for f in range(6)]
    )
    t = gaps.mean() / np.sqrt((1 / 6 + 1 / 5) * gaps.var(ddof=1))
    assert corrected_t_test(first, second, COSTS).t == pytest.approx(t)


def test_the_pruning_curve_follows_the_costs():
    (X, y), model = random_table(0, 300), C45(0.1, threshold=0.1)
    (point,) = pruning_curve(model, (X, y, None), Folds.of(X, y, 5), [0.1], COSTS)
    assert point.validated == COSTS.of(cross_validate(model, X, y, 5))
    assert point.training == COSTS.of(evaluate(model.fit(X, y), X, y))
