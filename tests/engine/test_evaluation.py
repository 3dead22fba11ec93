import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict, cross_val_score

from engine import C45, ID3, KNN, Majority, cross_validate
from engine.estimator import Training
from engine.evaluation.columns import giveaways, looks_like_quantity
from engine.evaluation.curves import pruning_curve
from engine.evaluation.measure import Measure
from engine.evaluation.metrics import cost_threshold, evaluate
from engine.evaluation.splits import hold_out, stratified_folds
from engine.evaluation.validation import Folds, corrected_t_test
from tests.tables import random_table, sample


@pytest.mark.parametrize("seed", range(5))
def test_metrics_match_scikit_learn(seed):
    scores = evaluate(C45().fit(*random_table(seed)), *random_table(seed + 10))
    pair = scores.actual, scores.predicted
    np.testing.assert_array_equal(scores.confusion, metrics.confusion_matrix(*pair))
    np.testing.assert_allclose(
        [scores.accuracy, scores.balanced_accuracy, scores.kappa],
        [metrics.accuracy_score(*pair), metrics.balanced_accuracy_score(*pair), metrics.cohen_kappa_score(*pair)],
    )
    theirs = metrics.precision_recall_fscore_support(*pair, zero_division=0)
    np.testing.assert_allclose([scores.precision, scores.recall, scores.f1, scores.support], theirs)
    interval = stats.binomtest(scores.confusion.trace(), len(scores.actual)).proportion_ci(method="wilson")
    np.testing.assert_allclose(scores.interval, interval)
    for label in range(len(scores.classes)):
        ranked = scores.actual == label, scores.probabilities[:, label]
        np.testing.assert_allclose(scores.roc(label), metrics.roc_curve(*ranked, drop_intermediate=False)[:2])
        np.testing.assert_allclose(np.flip(scores.precision_recall(label)), metrics.precision_recall_curve(*ranked)[:2])
        assert scores.roc_area(label) == pytest.approx(metrics.roc_auc_score(*ranked))
        assert scores.average_precision(label) == pytest.approx(metrics.average_precision_score(*ranked))


@pytest.mark.parametrize(
    ("model", "grid"),
    [(C45(), {"min_leaf": [2, 99]}), (ID3(), {"min_gain": [0, 9]}), (KNN(), {"k": [3, 110]})],
    ids=repr,
)
def test_estimators_work_in_scikit_learn(model, grid):
    X, y = sample("iris")
    assert is_classifier(model)
    assert clone(model).get_params() == model.get_params()
    assert cross_val_score(model, X, y, scoring="roc_auc_ovr").mean() > 0.9
    assert GridSearchCV(model, grid).fit(X, y).best_params_ == {name: values[0] for name, values in grid.items()}


@pytest.mark.parametrize("model", [C45(cuts=2), KNN(), Majority()], ids=repr)
def test_cross_validation_matches_scikit_learn_on_the_same_folds(model):
    X, y = random_table(1)
    result = cross_validate(model, X, y, folds=7, seed=3)
    theirs = cross_val_predict(model, X, y, cv=PredefinedSplit(result.fold))
    assert result.classes[result.predicted].tolist() == theirs.tolist()
    assert not hasattr(model, "classes_")


def test_noise_scores_as_chance():
    def accuracy(seed):
        rng = np.random.default_rng(seed)
        return cross_validate(C45(cuts=2), rng.normal(size=(60, 200)), rng.permutation(60) % 2, 5, seed).accuracy

    assert np.mean([accuracy(seed) for seed in range(12)]) == pytest.approx(0.5, abs=0.06)


def test_splits_are_stratified_seeded_and_keep_groups():
    labels = np.repeat([0, 1, 2], [80, 20, 1])
    assert np.bincount(labels[hold_out(labels, 0.25)], minlength=3).tolist() == [20, 5, 0]
    assert np.bincount(stratified_folds(labels, 10)[labels == 1]).tolist() == [2] * 10
    assert (hold_out(labels, 0.25, 1) != hold_out(labels, 0.25, 2)).any()
    groups = np.arange(101) // 4
    for part in (hold_out(labels, 0.25, 0, groups), stratified_folds(labels, 5, 0, groups)):
        assert all(len(set(part[groups == group])) == 1 for group in groups)


@pytest.mark.parametrize("folds", [2, 3, 4, 9, 10])
def test_corrected_t_test(folds):
    first, second = (cross_validate(model, *random_table(2, 180), folds) for model in (C45(), KNN()))
    gaps = first.fold_accuracies - second.fold_accuracies
    t = gaps.mean() / np.sqrt((1 / folds + 1 / (folds - 1)) * gaps.var(ddof=1))
    assert corrected_t_test(first, second).p_value == pytest.approx(2 * stats.t.sf(abs(t), folds - 1))
    assert corrected_t_test(first, first).p_value == 1


def test_the_cost_threshold_lowers_the_cost():
    train, test = random_table(0, 2000), random_table(10, 2000)
    plain, tuned = (evaluate(C45(min_leaf=30, threshold=t).fit(*train), *test) for t in (None, cost_threshold(1, 9)))
    assert (tuned.predicted == (tuned.probabilities[:, 1] > 0.1 + 1e-9)).all()
    measure = Measure((("c1", 9.0),))
    assert measure.of(tuned) < measure.of(plain)


def test_the_pruning_curve_equals_separate_fits():
    X, y = random_table(4, 300)
    curve = pruning_curve(C45(), (X, y, None), Folds.of(X, y, 5), [None, 0.01])
    for point, model in zip(curve, [C45(prune=False), C45(0.01)], strict=True):
        assert point.validated == pytest.approx(cross_validate(model, X, y, 5).accuracy)
        assert (point.n_leaves, point.training) == (
            model.fit(X, y).n_leaves_,
            pytest.approx(model.score(X, y)),
        )


def test_giveaways():
    X, y = random_table(0, 400)
    X = X.assign(
        copy=y + "!",
        refund=np.where(y == "c1", 5.0, np.nan),
        score=(y == "c1") * 3 + X.smooth / 10,
        serial=X.index.astype(str),
    )
    training = Training(X, y)
    assert list(giveaways(training.columns, training.values, training.labels, 2)) == ["copy", "refund", "score"]


def test_quantities():
    assert looks_like_quantity(sample("iris")[0]["sepal length"].to_numpy())
    assert not looks_like_quantity(np.arange(2600.0) % 26)
