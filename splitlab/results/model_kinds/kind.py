"""What the rest of Splitlab may ask of a kind of model. The answers here suit a model that is simply fitted."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeVar

from engine.estimator import Classifier
from engine.evaluation.measure import Measure
from engine.tree.models import LevelProgress, TreeModel
from splitlab.datasets.dataset import Dataset, Rows
from splitlab.problems import counted
from splitlab.state.workspace import Domain, Setup, Workspace, domain_at, with_value

Result = TypeVar("Result")


class Bench(Protocol):
    """Where models are fitted: the rows, the costs, the decision threshold and a cache of what follows."""

    @property
    def dataset(self) -> Dataset: ...

    @property
    def measure(self) -> Measure: ...

    @property
    def threshold(self) -> float | None: ...

    def cached(self, key: Hashable, compute: Callable[[], Result]) -> Result: ...


@dataclass(frozen=True)
class Setting:
    """One field of the workspace, which becomes a control, an argument of the estimator and a flag.

    Its type and range are those that the workspace declares. A setting without `help` gets no flag.
    """

    path: str
    label: str
    help: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    """The label of each value. The estimator gets None for "none"."""
    step: float | None = None
    needs: str | None = None
    """The path of a switch without which this setting has no effect."""
    is_prominent: bool = False
    argument: str | None = None
    """The estimator's name for it, if that is not the field's."""

    @property
    def field_name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def option(self) -> str:
        return self.argument or self.field_name

    @property
    def domain(self) -> Domain:
        return domain_at(self.path)


@dataclass(frozen=True)
class Contender:
    """A row of the Compare page. Saved views hold its `key`. The baseline has no setup."""

    key: str
    name: str
    setup: Setup | None


@dataclass(frozen=True, kw_only=True)
class ModelKind:
    key: str
    """For `--model` and for saved views, so it never changes."""
    name: str
    estimator: type[Classifier]
    settings: tuple[Setting, ...]
    summary: Callable[[Any], list[str]]
    """Its section of the workspace, in a few words for each setting."""
    section: str
    """The field of the workspace, and of its setup, that holds its settings."""
    title: str
    """What the Predict page calls that section."""
    setup_type: Callable[..., Setup]
    unit: tuple[str, str]
    """What its size counts: one, and several."""
    count: Callable[[Any], int]
    """The size of a fitted model."""
    n_rows: Callable[[Any], float]
    """How many rows a fitted model was trained on."""
    explanation: Literal["path", "rule", "neighbours", "verdict"] = "verdict"
    """How the pages explain one prediction."""

    @property
    def flags(self) -> list[Setting]:
        return [setting for setting in self.settings if setting.help]

    def setup(self, workspace: Workspace) -> Setup:
        """The settings that its section holds now."""
        return self.setup_type(getattr(workspace, self.section))

    def with_setup(self, workspace: Workspace, setup: Any) -> Workspace:
        """The workspace whose section holds `setup`."""
        return with_value(workspace, self.section, getattr(setup, self.section))

    def contenders(self, workspace: Workspace, dataset: Dataset) -> list[Contender]:
        return [Contender(self.key, self.name, self.setup(workspace))]

    def create(self, options: Mapping[str, Any], dataset: Dataset) -> Any:
        arguments = {name: None if value == "none" else value for name, value in options.items()}
        return self.estimator(**arguments, **{"recipes": dataset.recipes or None})

    def options(self, setup: Any, dataset: Dataset) -> dict[str, Any]:
        values = getattr(setup, self.section)
        return {setting.option: getattr(values, setting.field_name) for setting in self.settings}

    def build(self, setup: Any, bench: Bench) -> Any:
        """An unfitted model."""
        return self.create(self.options(setup, bench.dataset) | {"threshold": bench.threshold}, bench.dataset)

    def for_folds(self, setup: Any, bench: Bench, n_rows: int) -> Classifier:
        """An unfitted model for folds of `n_rows` training rows."""
        return self.build(setup, bench)

    def fit(self, model: Any, rows: Rows, progress: LevelProgress | None = None) -> Any:
        return model.fit(rows.X, rows.y)

    def fitted(self, setup: Any, bench: Bench) -> Any:
        """The model on all the training rows."""
        return bench.cached(
            ("model", setup, bench.threshold),
            lambda: self.fit(self.build(setup, bench), bench.dataset.train),
        )

    def describe(self, setup: Any) -> str:
        return ", ".join([self.name, *self.summary(getattr(setup, self.section))])

    def is_hand_tuned(self, setup: Any) -> bool:
        return False

    def show_size(self, size: int) -> str:
        return counted(size, *self.unit)

    def headline(self, model: Any) -> str:
        """The one fact that stands beside a fitted model's name."""
        return self.show_size(self.count(model))

    def saved_note(self, model: Any) -> str:
        """What `train` says after the number of rows."""
        return f"with {self.headline(model)}"

    def tree_of(self, model: Any) -> TreeModel | None:
        """The model, if it can be drawn as a tree."""
        return None
