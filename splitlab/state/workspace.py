"""Every choice that the user has made, in one immutable value.

Pages read it and replace it, and models are cached functions of it. Undo is a stack of workspaces, and a link
or a project file is one written out. Files leave out fields at their default, so a default is part of the format.
"""

import hashlib
from collections.abc import Container, Mapping
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, TypeVar

from msgspec import Meta, inspect
from msgspec.structs import replace

from engine.cuts import MAX_CUTS
from engine.tree.compact import MOST_LEAVES
from engine.tree.paths import Edit, Path
from engine.tree.validation_pruning import When
from splitlab.reading.cells import Frozen, ReadOptions

Role = Literal["number", "date", "category", "weight", "ignored"]
Comparison = Literal["is one of", "is not one of", "is at most", "is at least", "is not missing"]
CutCount = Annotated[int, Meta(ge=1, le=MAX_CUTS)]
CutPoints = Annotated[tuple[float, ...], Meta(min_length=1, max_length=MAX_CUTS)]
Cost = Annotated[float, Meta(ge=1e-6, le=1e9)]
Count = Annotated[int, Meta(ge=0, le=10**9)]
MOST_NEIGHBOURS = 50
MOST_PINS = 12
CUT_SWITCHES = {"C4.5": "c45_on_cuts", "ID3": "id3_on_cuts"}
"""For each algorithm that can branch on the tuned cuts, the field that says whether it does."""
PASTED = "Pasted table"
MODEL_FILE = "file"
"""The view's choice of "model" while the model file is in use."""
Record = TypeVar("Record", bound=Frozen)
Files = Mapping[str, bytes]
"""One visitor's uploads, by digest."""


class Source(Frozen, frozen=True):
    """A sample by its name, or an upload by the SHA-256 of its content."""

    name: str = "iris"
    digest: str | None = None
    options: ReadOptions = ReadOptions()

    @classmethod
    def of(cls, name: str, data: bytes) -> "Source":
        return cls(name, digest_of(data))

    @property
    def options_given(self) -> ReadOptions:
        """Without the columns' types, which are part of their roles."""
        return replace(self.options, kinds=())


class DropRepeats(Frozen, frozen=True, tag="drop repeats"):
    """`aside` has the columns that are not compared, by their names in the file. None is whichever name the rows."""

    aside: tuple[str, ...] | None = None


class Filter(Frozen, frozen=True, tag="filter"):
    column: str
    comparison: Comparison
    values: tuple[str, ...] = ()


class Rename(Frozen, frozen=True, tag="rename"):
    column: str
    to: str


class Merge(Frozen, frozen=True, tag="merge"):
    column: str
    values: tuple[str, ...]
    into: str


class SetCells(Frozen, frozen=True, tag="set cells"):
    """Each change is (the row's line in the file, the column, the new text or None for missing)."""

    changes: tuple[tuple[int, str, str | None], ...]


class CutTarget(Frozen, frozen=True, tag="cut target"):
    """While it is the target, a column's numbers become classes. `column` is its name in the file."""

    column: str
    points: CutPoints


Step = DropRepeats | Filter | Rename | Merge | SetCells | CutTarget


class Split(Frozen, frozen=True):
    """With "file", the test rows are those of `test_file`, or else those that the source itself marks.

    `train_percent` is all but the test rows, so it includes `validation_percent`. Both are shares of all the rows.
    """

    method: Literal["stratified", "grouped", "time", "first", "last", "all", "file"] = "stratified"
    train_percent: Annotated[int, Meta(ge=5, le=100)] = 75
    seed: Count = 0
    test_file: Source | None = None
    by: tuple[str, ...] = ()
    """With "time", the columns that put the rows in order."""
    validation_percent: Annotated[int, Meta(ge=0, le=95)] = 0

    @property
    def has_share(self) -> bool:
        """Whether `train_percent` decides the test rows."""
        return self.method not in ("all", "file")

    @property
    def learning_percent(self) -> int:
        """For training and validation together."""
        return self.train_percent if self.has_share else 100

    @property
    def purpose(self) -> str:
        return "training and validation" if self.validation_percent else "training"


class Guesses(Frozen, frozen=True):
    """What was assumed of an upload when it was read with `options`. Columns go by their names in the file."""

    options: ReadOptions = ReadOptions()
    detected: ReadOptions = ReadOptions()
    ignored: tuple[str, ...] = ()
    weight: str | None = None
    target: str | None = None
    """The guessed target, until the user confirms it or picks another."""


class DataSettings(Frozen, frozen=True):
    """All that decides which rows and columns a model sees. `roles` holds only the user's own choices."""

    source: Source = Source()
    steps: tuple[Step, ...] = ()
    target: str | None = None
    roles: tuple[tuple[str, Role], ...] = ()
    split: Split = Split()
    orders: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """By column, its categories from lowest to highest."""
    guesses: Guesses | None = None
    """None for a sample and in format 1, where the first release's rules fill in what was left open."""
    is_from_format_1: bool = False
    """Whether the upload keeps the reading that the first release gave it."""


class CutSettings(Frozen, frozen=True):
    """`columns` gives a column its own number of optimal cuts, or points placed by hand."""

    criterion: Literal["gini", "entropy"] = "gini"
    count: CutCount = 2
    columns: tuple[tuple[str, CutCount | CutPoints], ...] = ()


class TreeSettings(Frozen, frozen=True):
    algorithm: Literal["C4.5", "ID3", "CART", "Compact"] = "C4.5"
    max_depth: Annotated[int, Meta(ge=0, le=10_000)] | None = None
    edits: tuple[Edit, ...] = ()
    c45_on_cuts: bool = False
    confidence: Annotated[float, Meta(ge=1e-6, le=0.5)] = 0.25
    min_leaf: Annotated[int, Meta(ge=1, le=10**6)] = 2
    prune: bool = True
    subtree_raising: bool = True
    id3_on_cuts: bool = True
    criterion: Literal["gain", "gain_ratio", "gini", "error"] = "gain"
    min_gain: Annotated[float, Meta(ge=0, le=10)] | None = None
    merge: bool = True
    max_leaves: Annotated[int, Meta(ge=1, le=MOST_LEAVES)] | None = 8
    cart_criterion: Literal["gini", "entropy"] = "gini"
    cart_min_leaf: Annotated[int, Meta(ge=1, le=10**6)] = 1
    ccp_alpha: Annotated[float, Meta(ge=0, le=10)] = 0.0
    class_weight: Literal["none", "balanced"] = "none"
    follows_costs: bool = False
    """Whether costs shape the tree, and not only its threshold. Setting a first cost turns it on."""
    validation_pruning: Literal["none", When] = "none"

    @property
    def on_cuts(self) -> bool:
        return self.algorithm in CUT_SWITCHES and getattr(self, CUT_SWITCHES[self.algorithm])


class KnnSettings(Frozen, frozen=True):
    k: Annotated[int, Meta(ge=1, le=MOST_NEIGHBOURS)] = 3
    metric: Literal["euclidean", "manhattan", "chebyshev", "cosine"] = "euclidean"
    scale: Literal["minmax", "standard", "none"] = "minmax"
    weights: Literal["uniform", "distance"] = "uniform"


class RuleSettings(Frozen, frozen=True):
    max_rules: Annotated[int, Meta(ge=1, le=1000)] | None = None
    class_weight: Literal["none", "balanced"] = "none"


class TreeSetup(Frozen, frozen=True, tag="tree"):
    tree: TreeSettings
    cuts: CutSettings

    @property
    def model_name(self) -> str:
        return self.tree.algorithm


class KnnSetup(Frozen, frozen=True, tag="knn"):
    knn: KnnSettings
    model_name: ClassVar[str] = "KNN"


class RulesSetup(Frozen, frozen=True, tag="rules"):
    rules: RuleSettings
    model_name: ClassVar[str] = "Rules"


Setup = TreeSetup | KnnSetup | RulesSetup


class View(Frozen, frozen=True):
    """What is being looked at. No model depends on it, and undo passes over it, but for the lesson.

    `choices` holds the open tabs and the small selections of each page, by name. Their values are keys, never
    labels, so that a page can be reworded.
    """

    node: Path = ()
    lesson: str | None = None
    choices: tuple[tuple[str, Any], ...] = ()


class Workspace(Frozen, frozen=True):
    data: DataSettings = DataSettings()
    cuts: CutSettings = CutSettings()
    tree: TreeSettings = TreeSettings()
    knn: KnnSettings = KnnSettings()
    costs: tuple[tuple[str, Cost], ...] = ()
    """By class, the cost of getting one of its rows wrong; 1 unless it is listed."""
    folds: Annotated[int, Meta(ge=2, le=20)] = 10
    pins: Annotated[tuple[Setup, ...], Meta(max_length=MOST_PINS)] = ()
    model_file: Source | None = None
    view: View = View()
    interest: str | None = None
    """The class that rates and thresholds speak of. By default, the rarer of two."""
    rules: RuleSettings = RuleSettings()
    threshold: tuple[str, Annotated[float, Meta(ge=0.001, le=0.999)]] | None = None
    """(a class, the probability at which it is predicted). It takes the place of the costs' threshold."""

    @property
    def uploads(self) -> list[Source]:
        sources = (self.data.source, self.data.split.test_file, self.model_file)
        return [source for source in sources if source is not None and source.digest is not None]

    def in_use(self, but_keep: Container[str | None] = ()) -> "Workspace":
        """Without a test file or a model that has been set aside, unless its digest is in `but_keep`."""
        workspace, split = self, self.data.split
        if split.test_file and split.method != "file" and split.test_file.digest not in but_keep:
            workspace = with_value(workspace, "data.split.test_file", None)
        is_shown = dict(self.view.choices).get("model") == MODEL_FILE
        if self.model_file and not is_shown and self.model_file.digest not in but_keep:
            workspace = replace(workspace, model_file=None)
        return workspace


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def value_at(record: Any, path: str) -> Any:
    """Look up a dotted path, such as "tree.confidence"."""
    for name in path.split("."):
        record = getattr(record, name)
    return record


class Domain(NamedTuple):
    """The values that a field takes."""

    type: type
    least: float | None
    most: float | None
    is_optional: bool


@cache
def domain_at(path: str) -> Domain:
    """Of a number, a truth value or a text at a dotted path."""
    info: Any = inspect.type_info(Workspace)
    for name in path.split("."):
        info = next(field.type for field in info.fields if field.name == name)
    is_optional = isinstance(info, inspect.UnionType)
    info = info.types[0] if is_optional else info
    if number := {inspect.IntType: int, inspect.FloatType: float}.get(type(info)):
        return Domain(number, number(info.ge), number(info.le), is_optional)
    return Domain(bool if isinstance(info, inspect.BoolType) else str, None, None, is_optional)


def with_value(record: Record, path: str, value: Any) -> Record:
    name, _, rest = path.partition(".")
    return replace(record, **{name: with_value(getattr(record, name), rest, value) if rest else value})


def with_entry(pairs: tuple[tuple[str, Any], ...], name: str, value: Any) -> tuple[tuple[str, Any], ...]:
    """Set one of a tuple of (name, value); None removes it."""
    return tuple(pair for pair in pairs if pair[0] != name) + (((name, value),) if value is not None else ())
