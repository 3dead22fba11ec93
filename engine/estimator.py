"""What every model shares: scikit-learn's conventions, its columns, and the rule that picks a class."""

import inspect
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np

from engine.arrays import Array
from engine.encoding import Column, Recipe, encode, fit_and_encode
from engine.inputs import as_column, as_inputs, encode_labels, take_rows
from engine.model_file.saved import SavedBody, SavedModel
from engine.model_file.writing import write_model
from engine.shares import Shares, TrainingSample
from engine.weights import row_weights

_MOST_FRACTIONAL_CLASSES = 20


class NotFittedError(ValueError, AttributeError):
    """The model was used before `fit`."""


def check_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_number(name: str, value: Any, low: float, high: float = np.inf, *, whole: bool = False) -> None:
    number: Any = value
    if isinstance(value, bool) or not isinstance(value, Integral if whole else Real) or not low <= number <= high:
        bounds = f"of at least {low:g}" if high == np.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be a {'whole ' if whole else ''}number {bounds}, not {value!r}.")


class Classifier:
    """Constructors only store their options; what `fit` learns ends in an underscore."""

    file_kind: ClassVar[str]
    """Its name in a model file."""
    takes_weights: ClassVar[bool] = True
    """Whether `fit` has a `sample_weight`."""

    threshold: float | None
    recipes: Mapping[str, Recipe] | None
    classes_: Array
    columns_: list[Column]
    named_: bool
    target_: str | None
    _training: TrainingSample | Shares | None

    def fit(self, X: Any, y: Any) -> Self:
        raise NotImplementedError

    def judge(self, X: Any) -> tuple[Array, Array]:
        """Return (each row's index into `classes_`, the probabilities) from one pass."""
        raise NotImplementedError

    def predict(self, X: Any) -> Array:
        """The class of each row, of the labels' own type."""
        chosen = self.judge(X)[0]
        return self.classes_[chosen]

    def predict_proba(self, X: Any) -> Array:
        """Probabilities (rows, classes), in the order of `classes_`."""
        return self.judge(X)[1]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows predicted correctly."""
        predicted, actual = self.predict(X), np.asarray(as_column(y))
        if len(predicted) != len(actual):
            raise ValueError(f"X has {len(predicted):,} rows, but y has {len(actual):,}.")
        return float(np.average(predicted == actual, weights=row_weights(sample_weight, len(actual))))

    def to_json(self) -> str:
        """The whole model as text that `from_json` reads back."""
        self.check_fitted()
        settings, body = self.contents()
        table = self.target_, self.classes_, self.named_, self.columns_
        return write_model(
            SavedModel(self.file_kind, settings, *table, body, self.shares_of_training(), self.target_recipe)
        )

    def shares_of_training(self) -> Shares | None:
        """What drift is measured against. A tree from Spark has none, and nor has an older file."""
        self.check_fitted()
        return self._training.shares() if isinstance(self._training, TrainingSample) else self._training

    @property
    def target_recipe(self) -> Recipe:
        """How the labels came from the raw file, if `recipes` has the target too."""
        return (self.recipes or {}).get(self.target_ or "", Recipe())

    def contents(self) -> tuple[Mapping[str, Any], SavedBody]:
        """For the model file: (the options in force, what was learnt)."""
        raise TypeError(f"{type(self).__name__} has no file format.")

    def encode(self, X: Any) -> Array:
        """Raw rows as the (columns, rows) matrix that the model works on."""
        self.check_fitted()
        return encode(self.columns_, as_inputs(X), by_name=self.named_, model=type(self).__name__)

    def check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def check_settings(self) -> None:
        if self.threshold is not None:
            check_number("threshold", self.threshold, 0, 1)

    def adopt(
        self,
        columns: list[Column],
        classes: Array,
        *,
        named: bool,
        target: str | None,
        training: TrainingSample | Shares | None = None,
    ) -> None:
        """Take on the description of the training table."""
        self.check_settings()
        if self.threshold is not None and len(classes) != 2:
            raise ValueError(f"A threshold needs exactly two classes, but there are {len(classes)}.")
        self.columns_, self.classes_, self.named_, self.target_ = columns, classes, named, target
        self._training = training

    @property
    def n_features_in_(self) -> int:
        return len(self.columns_)

    @property
    def feature_names_in_(self) -> Array:
        if not self.named_:
            raise AttributeError("The model was fitted on columns without names.")
        return np.array([column.name for column in self.columns_], dtype=object)

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {name: option.default for name, option in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.defaults()}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            check_choice(f"An option of {type(self).__name__}", name, tuple(self.defaults()))
            setattr(self, name, value)
        return self

    def clone(self, **changes: Any) -> Self:
        """An unfitted model with the same options, but for `changes`."""
        return type(self)(**self.get_params() | changes)

    def __repr__(self) -> str:
        defaults = self.defaults()
        changed = [f"{name}={value!r}" for name, value in self.get_params().items() if value != defaults[name]]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(allow_nan=True, string=True),
        )


def _class_labels(y: Any) -> tuple[Array, Array]:
    """The messages use the words that scikit-learn's tools look for."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    classes, labels = encode_labels(y := as_column(y))
    if classes.dtype.kind == "f" and np.isinf(classes).any():
        raise ValueError("Input y contains infinity, which is no class.")
    if y.dtype.kind == "f" and len(classes) > _MOST_FRACTIONAL_CLASSES and (classes != np.rint(classes)).any():
        raise ValueError(
            f"The target is continuous, with {len(classes):,} values, but a classifier needs classes. Cut it into"
            " ranges, or convert it to text if each value really is a class."
        )
    return classes, labels


class Training:
    """A training table, checked and encoded: `values` is (columns, rows) and `labels` index `classes`."""

    def __init__(self, X: Any, y: Any, recipes: Mapping[str, Recipe] | None = None, sample_weight: Any = None) -> None:
        inputs = as_inputs(X)
        self.classes, self.labels = _class_labels(y)
        if not inputs.n_rows or not inputs.names:
            shape, lacking = (inputs.n_rows, len(inputs.names)), "feature(s)" if inputs.n_rows else "rows"
            raise ValueError(f"X has 0 {lacking} (shape={shape}) while a minimum of 1 is required.")
        if inputs.n_rows != len(self.labels):
            raise ValueError(f"X has {inputs.n_rows:,} rows, but y has {len(self.labels):,}.")
        self.weights = row_weights(sample_weight, inputs.n_rows)
        if self.weights is not None and not self.weights.all():
            # A row of weight 0 is no row: it brings no class, no category and no threshold.
            kept = np.flatnonzero(self.weights)
            present, self.labels = np.unique(self.labels[kept], return_inverse=True)
            inputs, self.weights, self.classes = (
                as_inputs(take_rows(X, kept)),
                self.weights[kept],
                self.classes[present],
            )
        self.columns, self.values = fit_and_encode(inputs, recipes)
        self.sample = TrainingSample(self.columns, self.values)
        self.named = inputs.named
        self.target = None if getattr(y, "name", None) is None else str(y.name)

    def encode(self, X: Any) -> Array:
        """Other rows, as these were encoded."""
        return encode(self.columns, as_inputs(X), by_name=self.named)

    def describe_to(self, model: Classifier) -> None:
        model.adopt(self.columns, self.classes, named=self.named, target=self.target, training=self.sample)
