"""Choosing the target, cutting it into classes, and keeping both in saved work."""

import pytest
from msgspec.structs import replace
from streamlit.testing.v1 import AppTest

from splitlab.cli import main
from splitlab.datasets import guessing
from splitlab.datasets.orders import class_sizes
from splitlab.state.samples import HOME
from splitlab.state.sharing import from_token, to_token
from splitlab.state.workspace import DataSettings, DropRepeats, Rename, Source, Workspace, with_value
from splitlab.ui.actions import with_guesses_kept, with_step, with_target, with_target_cut, without_step
from splitlab.ui.session import Session
from tests.splitlab.test_guessing import made_up

SHIP = made_up("id:s Survived:n2 Fare Deck:n6 Embarked:t3").to_csv(index=False).encode()


def houses(prices):
    return ("rooms,kind,price\n" + "".join(f"{n % 5},{'ab'[n % 2]},{p}\n" for n, p in enumerate(prices))).encode()


def opened(content):
    state = Session()
    state.open_file("mine.csv", content)
    assert state.problem is None
    return state


def change(state, action, *arguments):
    state.update(lambda _: action(state.analysis(), *arguments))
    return state.analysis().dataset


def by_link(workspace, files):
    state = Session()
    state.restore(*from_token(to_token(workspace, files), 10**6))
    return state.analysis()


def sizes(dataset):
    return class_sizes(dataset.classes, dataset.train.labels, dataset.test.labels)


def test_the_page_asks_first_and_calls_it_a_guess_until_it_is_confirmed():
    app = AppTest.from_file(str(HOME / "app.py"), default_timeout=60)
    app.session_state["splitlab"] = state = opened(SHIP)

    def click(label):
        next(button for button in app.button if button.label == label).click().run()

    question = app.run().selectbox[0]
    assert (question.label, question.value) == ("What do you want to predict?", "Survived")
    assert any("is a guess" in text.value and "2 classes" in text.value for text in app.markdown)
    click("Yes, predict this")
    assert not any("is a guess" in text.value for text in app.markdown)
    app.selectbox[0].select("Deck").run()
    click("Cut into classes of equal counts")
    assert [name for name, _ in sizes(state.analysis().dataset)] == ["<= 1", "(1, 3]", "> 3"]
    app.text_input("target.points").input("99").run()
    assert "within its range" in app.error[0].value


def test_a_cut_is_a_step_that_is_shared_undone_and_applied_to_a_test_file():
    state = opened(houses([*range(12, 0, -1), ""]))
    change(state, with_target, "price")
    assert sizes(change(state, with_target_cut, 3)) == [("<= 4", 4), ("(4, 8]", 4), ("> 8", 4)]
    change(state, with_step, Rename("price", "cost"))
    expected = [("<= 2", 2), ("(2, 9.5]", 7), ("(9.5, 10]", 1), ("> 10", 2)]
    assert sizes(change(state, with_target_cut, "10; 2; 9.5")) == expected
    assert sizes(by_link(state.workspace, state.files).dataset) == expected
    assert len(state.analysis(without_step(state.workspace, 1)).dataset.classes) == 12
    state.open_test_file("test.csv", houses([2.01, -7, 500]))
    assert state.analysis().dataset.test.y.tolist() == ["(2, 9.5]", "<= 2", "> 10"]
    assert change(state, with_target, "kind").roles["cost"] == "number"
    assert state.workspace.data.steps == (Rename("price", "cost"),)


def test_picking_a_number_with_too_many_values_cuts_it_at_once():
    state = opened(SHIP)
    assert [size for _, size in sizes(change(state, with_target, "Fare"))] == [200, 200, 200]
    change(state, with_target_cut, None)
    assert "Cut it into a few classes" in state.problem


def test_saved_work_is_not_changed_by_other_guesses(monkeypatch):
    state = opened(SHIP)
    monkeypatch.setattr(guessing, "likely_targets", lambda *_: ["Embarked"])
    monkeypatch.setattr(guessing, "says_identifier", lambda name: False)
    assert opened(SHIP).workspace != state.workspace
    dataset = by_link(
        replace(state.workspace, data=replace(state.workspace.data, orders=(("x", ()),))), state.files
    ).dataset
    assert (dataset.target, dataset.is_guess, dataset.roles["id"]) == ("Survived", True, "ignored")


def test_saved_work_is_read_as_it_was_when_the_reader_detects_otherwise():
    state = opened(b"x,y\n1,a\n2,b\n3,a\n")
    then = with_value(with_value(state.workspace, "data.guesses.detected.header_row", 0), "data.target", "column 2")
    assert by_link(then, state.files).table.frame.shape == (4, 2)


@pytest.mark.parametrize("target", [None, "a column of another sheet"])
def test_format_1_gets_the_guesses_of_its_release(target):
    source = Source.of("ship.csv", SHIP)
    old = Workspace(DataSettings(source, (DropRepeats(),), target))
    dataset = by_link(old, {source.digest: SHIP}).dataset
    assert (dataset.target, dataset.roles["id"], dataset.is_guess) == ("Embarked", "number", False)


def test_another_reading_is_guessed_anew_and_kept():
    state = opened(SHIP)
    state.set("data.source.options.header_row", 0)
    kept = with_guesses_kept(state.analysis())
    assert kept.data.target == state.analysis().dataset.target in state.analysis().table.frame
    state.workspace = with_value(kept, "data.source.options.header_row", 1)
    assert (state.analysis().dataset.target, state.analysis().dataset.roles["id"]) == ("Survived", "ignored")


def test_repeats_are_found_beside_an_unsorted_identifier():
    state = opened(b"id,x,class\n9,1,a\n3,1,a\n7,2,b\n5,3,b\n")
    assert len(change(state, with_step, DropRepeats()).train) == 3


def test_the_command_line_says_that_it_guessed_and_cuts(tmp_path, capsys):
    def train(*options):
        status = main(["train", str(path), "-o", str(tmp_path / "model.json"), *options])
        return status, capsys.readouterr().err

    (path := tmp_path / "ship.csv").write_bytes(SHIP)
    assert "Guessed that the target is “Survived”. Runners-up: “Embarked”" in train()[1]
    assert "Guessed that the target is “Embarked”" in train("--ignore", "Survived")[1]
    status, said = train("--target", "Fare")
    assert (status, "--classes N" in said) == (1, True)
    status, said = train("--target", "Fare", "--classes", "4")
    assert (status, said.count("(150)"), "Guessed" in said) == (0, 4, False)
    assert "“<= 0.5”" in train("--target", "Fare", "--cut-at", "0.5")[1]
    assert "Only a column of different numbers" in train("--target", "Embarked", "--classes", "2")[1]
