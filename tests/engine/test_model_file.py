import copy
import json
import random
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from engine import C45, CART, ID3, KNN, CompactTree, Condition, Edit, ModelFileError, Recipe, RuleSet, from_json
from engine.model_file.saved import checksum
from tests.tables import random_table

SCHEMA = json.loads((Path(__file__).parents[2] / "docs" / "model.schema.json").read_text())
X, Y = random_table(1, 60)
EDITS = [Edit((), "tied", 2.5), Edit((Condition("gone", "x"),))]
GROUPED = [Edit((), "colour", group=("red",)), Edit((Condition("gone", among=("x",), or_missing=True),))]
ORDERED = {"shop": Recipe(order=tuple("gcab"))}
MODELS = [
    C45(edits=EDITS),
    ID3(min_gain=0.0, cuts={"tied": None, "smooth": np.array([0.0])}),
    KNN(np.int64(4), "cosine", "standard", "distance"),
]
LATER_MODELS = [
    CART(max_leaves=9, class_weight="balanced", edits=GROUPED, recipes=ORDERED),
    CompactTree(5, {"c0": 2}),
    C45(class_weight={"c1": 3}),
    ID3(max_depth=2),
    ID3("error", 0.0),
    ID3(max_depth=2, recipes=ORDERED),
    RuleSet(6, "balanced", recipes=ORDERED),
]


@pytest.fixture(params=MODELS + LATER_MODELS, ids=lambda model: type(model).__name__)
def model(request):
    return request.param.fit(X, Y)


def test_round_trip(model):
    text = model.to_json()
    jsonschema.validate(json.loads(text, parse_constant=pytest.fail), SCHEMA)
    assert from_json(text).to_json() == text
    np.testing.assert_array_equal(from_json(text).predict_proba(X), model.predict_proba(X))
    assert from_json(text).predict(X).tolist() == model.predict(X).tolist()


def test_only_what_is_new_needs_format_2(model):
    document = json.loads(model.to_json())
    assert document["version"] == (2 if model in LATER_MODELS else 1)
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(document | {"version": 1}) == (model in MODELS)


def test_released_files_fit_the_schema():
    files = list((Path(__file__).parents[1] / "fixtures" / "format-1").glob("c45-*.json"))
    assert files
    for file in files:
        jsonschema.validate(json.loads(file.read_text(encoding="utf-8")), SCHEMA)


def test_reformatting_is_not_editing(model):
    rewritten = json.dumps(json.loads(model.to_json()), indent=4, sort_keys=True)
    assert from_json(rewritten.encode("utf-16")).predict(X).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=3), "newer Splitlab"),
        (lambda d: d.pop("format"), "not a Splitlab model"),
        (lambda d: d.pop("classes"), "lacks 'classes'"),
        (lambda d: d["nodes"][0].update(children=[0, 1]), "cycle"),
        (lambda d: d["nodes"][0].update(threshold=1), "edited"),
        (lambda d: d["nodes"][1]["counts"].__setitem__(0, 999), "do not add up"),
    ],
)
def test_damage_is_named(change, message):
    document = json.loads(MODELS[0].fit(X, Y).to_json())
    change(document)
    with pytest.raises(ModelFileError, match=message):
        from_json(json.dumps(document))


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "cut short"), ('{"a": [1', "cut short"), ("[" * 100_000, "nests deeper"), (b"\xff\xd8\xff", "not a model")],
)
def test_what_is_not_json(text, message):
    with pytest.raises(ModelFileError, match=message):
        from_json(text)


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_fuzzed_files_are_refused_or_work(model):
    """The checksum is made good again, so that each change reaches the checks behind it."""
    rng, original, outcomes = random.Random(0), json.loads(model.to_json()), set()
    junk = [None, True, -1, 0, 1, 0.5, 10**30, 10**400, 1e308, "", "x", "date", [], [0], [[]], {}, {"a": 1}]
    for _ in range(500):
        document = copy.deepcopy(original)
        section = rng.choice(list(document))
        holder, key = rng.choice([(document, section), *places(document[section])])
        holder.pop(key) if rng.random() < 0.2 else holder.__setitem__(key, copy.deepcopy(rng.choice(junk)))
        try:
            document["checksum"] = checksum(document)
        except (ValueError, TypeError, OverflowError):
            document["checksum"] = ""
        try:
            loaded = from_json(json.dumps(document))
        except ModelFileError:
            outcomes.add("refused")
            continue
        blank = {column.name: [None] for column in loaded.columns_}
        assert loaded.predict_proba(blank).sum() == pytest.approx(1, abs=1e-4)
        assert set(loaded.predict(blank)) <= set(loaded.classes_)
        if not isinstance(loaded, KNN):
            assert loaded.to_rules()
        outcomes.add("works")
    assert outcomes == {"refused", "works"}
