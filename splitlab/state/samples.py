"""The tables that ship with Splitlab. data/README.md has their sources and licences."""

from dataclasses import dataclass
from pathlib import Path

from splitlab.problems import Problem, quoted
from splitlab.state.workspace import DataSettings, KnnSettings, Source, Split, Workspace

_PACKAGE = Path(__file__).parents[1]
HOME = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard" / "app.py").exists() else _PACKAGE.parent
"""The folder of app.py: inside the package when installed, beside it in a checkout."""


@dataclass(frozen=True)
class Sample:
    title: str
    about: str
    too_small_to_split: bool = False


SAMPLES = {
    "iris": Sample("Iris", "150 flowers of three species, with four measurements each."),
    "weather": Sample("Weather", "Quinlan's 14 days: is it a day to play? Small enough to work by hand.", True),
    "contact-lenses": Sample("Contact lenses", "Which lenses suit each of 24 kinds of patient.", True),
    "votes": Sample("Congress votes", "435 members and 16 votes of 1984, with many missing values."),
    "wine": Sample("Wine", "178 wines, measured on very different scales."),
    "penguins": Sample("Penguins", "344 penguins, with numbers, categories and a few blanks."),
    "digits": Sample("Digits", "1,797 handwritten digits of 8×8 pixels."),
    "churn": Sample("Customer churn", "5,000 simulated phone customers: who will leave?"),
}


def sample_bytes(name: str) -> bytes:
    if name not in SAMPLES:
        raise Problem(f"There is no sample named {quoted(name)}. Choose another on the Data page.")
    return (HOME / "data" / f"{name}.csv").read_bytes()


def sample_workspace(name: str) -> Workspace:
    split = Split("all") if SAMPLES[name].too_small_to_split else Split()
    return Workspace(
        DataSettings(Source(name), split=split), knn=KnnSettings(scale="none" if name == "digits" else "minmax")
    )


def title_of(source: Source) -> str:
    return SAMPLES[source.name].title if source.digest is None and source.name in SAMPLES else source.name
