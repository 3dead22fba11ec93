"""The `splitlab` command. `train` and `predict` never import Streamlit."""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import msgspec

from engine import from_json
from engine.cuts import MAX_CUTS
from splitlab.datasets.for_command import training_rows
from splitlab.limits import ENVIRONMENT_VARIABLE, LOCAL, MB
from splitlab.output.csv_text import csv_parts
from splitlab.output.scored_file import summary_lines
from splitlab.problems import Problem, listed, quoted
from splitlab.reading import Note, ReadOptions, read_bytes, read_file
from splitlab.results.model_kinds.kind import ModelKind, Setting
from splitlab.results.model_kinds.registry import BY_KEY
from splitlab.results.prediction import predict_file
from splitlab.state.samples import HOME

_HINTS = {
    "day_first": " Pass --day-first or --no-day-first.",
    "keep_case": " Pass --keep-case COLUMN to undo this.",
    "merge_case": " Pass --merge-case COLUMN to merge them.",
    "encoding": " Pass --encoding NAME for that.",
    "keep_totals": " Pass --keep-totals to undo this.",
    "unnamed_first": " Pass --unnamed-first if the first lacks it.",
    "unnamed_last": " Pass --no-unnamed-first if the last lacks it.",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}. See {self.prog} --help.\n")


def _model_flags() -> dict[str, list[tuple[ModelKind, Setting]]]:
    """For each option of an estimator, the kinds that take it."""
    flags: dict[str, list[tuple[ModelKind, Setting]]] = {}
    for _, kind in sorted(BY_KEY.items()):
        for setting in kind.flags:
            flags.setdefault(setting.option, []).append((kind, setting))
    return flags


def _add_model_flags(train: argparse.ArgumentParser) -> None:
    group = train.add_argument_group("model options")
    for option, uses in _model_flags().items():
        kinds_by_help: dict[str, list[str]] = {}
        for kind, setting in uses:
            default = kind.estimator().get_params()[option]
            text = f"{setting.help} (default: {'none' if default is None else default})"
            kinds_by_help.setdefault(text, []).append(kind.key)
        names = [f"-{option}", f"--{option}"] if len(option) == 1 else [f"--{option.replace('_', '-')}"]
        group.add_argument(
            *names,
            type=uses[0][1].domain.type,
            choices=list({value: None for _, setting in uses for value in setting.choices}) or None,
            help="; ".join(f"{', '.join(keys)}: {text}" for text, keys in kinds_by_help.items()),
        )


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="splitlab", description="Decision trees and nearest neighbours. Without a command, opens the dashboard."
    )
    parser.add_argument(
        "--port", type=int, help="the dashboard's port on 127.0.0.1 (default: 8501, or the next free one)"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.set_defaults(run=_dashboard)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    train = commands.add_parser(
        "train",
        help="fit a model on every row of a table and save it as JSON",
        description="Fit a model on every labelled row. Identifier columns are left out, and reported.",
        epilog="example: splitlab train iris.csv --target species -o model.json",
    )
    train.add_argument("file", help="CSV, TSV, blank-separated text, Excel, Parquet, ARFF or a zip of text bitmaps")
    train.add_argument("-o", "--output", required=True, metavar="MODEL.json", help="where to save the model")
    train.add_argument("--target", metavar="COLUMN", help="the column to predict (default: guessed, and reported)")
    train.add_argument("--weight", metavar="COLUMN", help="a column of counts or row weights, for a tree or rules")
    cutting = train.add_mutually_exclusive_group()
    cutting.add_argument(
        "--classes",
        type=int,
        choices=range(2, MAX_CUTS + 2),
        metavar="N",
        help="cut a numeric target into N classes of equal counts",
    )
    cutting.add_argument("--cut-at", metavar="POINTS", help="cut a numeric target at these points, such as '10; 20'")
    train.add_argument("--model", choices=sorted(BY_KEY), default="c45", help="the kind of model (default: c45)")
    for name, purpose in (
        ("ignore", "leave a column out"),
        ("merge-case", "merge a column's values that differ only in case"),
        ("keep-case", "keep such values apart"),
    ):
        train.add_argument(
            f"--{name}", action="append", default=[], metavar="COLUMN", help=f"{purpose}; can be repeated"
        )
    _add_model_flags(train)
    train.set_defaults(run=_train)

    predict = commands.add_parser(
        "predict",
        help="write a table as CSV to standard output, with a prediction for each row",
        description="Write every row and column of the table, and a column 'prediction', as CSV to standard output."
        " Class counts, the score if the table has labels, and columns that have drifted go to standard error.",
        epilog="example: splitlab predict model.json new.csv > predictions.csv",
    )
    predict.add_argument("model", help="a model's JSON, from train or from the dashboard")
    predict.add_argument("file", help="the rows; columns are matched by name")
    predict.add_argument("--probabilities", action="store_true", help="add a column for each class's probability")
    predict.add_argument(
        "--reasons",
        action="store_true",
        help="add each row's probability, its rule or nearest rows, and an image's file name",
    )
    predict.set_defaults(run=_predict)

    for command in (train, predict):
        reading = command.add_argument_group("reading options (each is detected unless given)")
        reading.add_argument("--encoding", help="such as utf-8, cp1252 or gbk")
        reading.add_argument(
            "--separator", type=lambda text: "\t" if text in ("tab", "\\t") else text, help="one character, or tab"
        )
        reading.add_argument("--header-row", type=int, metavar="LINE", help="the header's line, or 0 for none")
        reading.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="a point or a comma")
        reading.add_argument(
            "--missing", action="append", default=["?"], metavar="MARK", help="another mark for a missing value"
        )
        reading.add_argument("--sheet", help="the sheet of a workbook")
        reading.add_argument(
            "--day-first", action=argparse.BooleanOptionalAction, help="whether 01/02/2024 is in February"
        )
        reading.add_argument("--keep-totals", action="store_true", help="take a total for a row like any other")
        reading.add_argument(
            "--unnamed-first",
            action=argparse.BooleanOptionalAction,
            help="whether a header that is one name short lacks the first",
        )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
    except BrokenPipeError:
        # The reader, such as head, has had enough. Python would complain again when it closes the stream.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, MemoryError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        _say(f"splitlab: error: {cause or 'out of memory'}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _say(text: str) -> None:
    print(" ".join(text.splitlines()), file=sys.stderr)


def _report(notes: Sequence[Note]) -> None:
    for note in notes:
        _say(f"note: {note.text}{_HINTS.get(note.offer or '', '')}")


class _Progress:
    """Speaks at most every two seconds, so short work stays quiet."""

    def __init__(self, template: str) -> None:
        self.template, self.last = template, time.monotonic()

    def __call__(self, first: int, second: int) -> None:
        if time.monotonic() - self.last > 2:
            self.last = time.monotonic()
            _say(self.template.format(first, second))


def _read_options(options: argparse.Namespace) -> ReadOptions:
    given = {name: getattr(options, name) for name in ReadOptions.__struct_fields__ if name in options}
    given["merge_case"] = [
        (name, merge)
        for merge in (True, False)
        for name in getattr(options, "merge_case" if merge else "keep_case", [])
    ]
    return msgspec.convert(given, ReadOptions)


def _train(options: argparse.Namespace) -> None:
    kind = BY_KEY[options.model]
    given = {name: getattr(options, name) for name in _model_flags() if getattr(options, name) is not None}
    if foreign := [name for name in given if name not in {setting.option for setting in kind.flags}]:
        raise Problem(f"--{foreign[0].replace('_', '-')} is not an option of {options.model}.")
    output = Path(options.output)
    if output.exists() and output.samefile(options.file):
        raise Problem("The output would overwrite the table. Choose another name for the model.")
    table = read_bytes(read_file(options.file), _read_options(options))
    _report(table.notes)
    for name in filter(
        None, [options.target, options.weight, *options.ignore, *options.merge_case, *options.keep_case]
    ):
        if name not in table.frame:
            raise Problem(f"There is no column {quoted(name)}. The table has {listed(map(quoted, table.frame), 30)}.")
    dataset, notes = training_rows(
        table, options.target, options.ignore, options.classes or options.cut_at, options.weight
    )
    model = kind.fit(kind.create(given, dataset), dataset.train, _Progress("growing level {:,} ({:,} nodes)"))
    _report([Note(text) for text in notes])
    size = kind.saved_note(model)
    _save(output, model.to_json().encode())
    _say(f"Saved {output}: {type(model).__name__} for {quoted(dataset.target)} on {len(dataset.train):,} rows, {size}.")
    if len(dataset.test):
        _say(
            f"Accuracy on the {len(dataset.test):,} rows of the test folder:"
            f" {model.score(dataset.test.X, dataset.test.y, dataset.test.weights):.1%}."
        )


def _save(output: Path, content: bytes) -> None:
    """An earlier file is replaced only once the new one is whole."""
    try:
        if output.exists() and not output.is_file():  # A pipe or a device must stay what it is.
            output.write_bytes(content)
            return
        target = output.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                target.open("ab").close()  # Replacing would pass over a file's write protection.
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise Problem(f"{output}: {error.strerror}. The model was not saved.") from None


def _predict(options: argparse.Namespace) -> None:
    model = from_json(read_file(options.model))
    progress = _Progress("predicted {:,} of {:,} rows")
    result = predict_file(
        model,
        read_file(options.file),
        _read_options(options),
        LOCAL,
        probabilities=options.probabilities,
        reasons=options.reasons,
        progress=progress,
    )
    _report(result.notes)
    sys.stdout.buffer.writelines(csv_parts(result.table))
    sys.stdout.buffer.flush()
    for line in summary_lines(result):
        _say(line)


def _dashboard(options: argparse.Namespace) -> None:
    from streamlit.web import cli as streamlit  # Slow to import, and needed only here.

    os.environ.setdefault(ENVIRONMENT_VARIABLE, "local")
    flags = {
        "address": "127.0.0.1",
        "maxUploadSize": LOCAL.file_bytes // MB,
        "maxMessageSize": LOCAL.file_bytes // MB,
        "port": options.port,
        "headless": options.no_browser or None,
    }
    streamlit.main(
        [
            "run",
            str(HOME / "app.py"),
            *(f"--server.{name}={value}" for name, value in flags.items() if value is not None),
        ]
    )
