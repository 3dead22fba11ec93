"""The command's first and last moments."""

import signal
import subprocess
import sys

from splitlab.cli import main
from splitlab.state.samples import HOME

IRIS = str(HOME / "data" / "iris.csv")


def test_ctrl_c_during_the_imports_is_quiet():
    code = """
import os, runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, args: event == "import" and args[0] == "numpy" and os.kill(os.getpid(), signal.SIGINT))
runpy.run_module("splitlab", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", code, "--help"], cwd=HOME, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, "")


def test_a_closed_output_is_an_error_only_where_there_is_output(tmp_path):
    def closed(*arguments):
        command = ["sh", "-c", '"$@" >&-', "sh", sys.executable, "-m", "splitlab", *arguments]
        return subprocess.run(command, cwd=HOME, capture_output=True, text=True)

    model = str(tmp_path / "model.json")
    assert closed("train", IRIS, "-o", model).returncode == main(["predict", model, IRIS]) == 0
    done = closed("predict", model, IRIS)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "standard output is closed" in done.stderr
