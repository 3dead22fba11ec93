"""Run a reader in a process of its own, so that a crash in its C library cannot end everyone's session."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from splitlab.problems import Problem
from splitlab.reading.cells import Cells


def read_apart(reader: Callable[..., Cells], *arguments: Any) -> Cells | None:
    """None if the reader crashed. Only our own objects are pickled; a user's file travels as bytes."""
    # Unlike multiprocessing, this does not run the caller's script again.
    done = subprocess.run(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        input=pickle.dumps((reader, arguments)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
    )
    result = None if done.returncode else pickle.loads(done.stdout)
    if isinstance(result, Problem):
        raise result
    return result


def serve() -> None:
    reader, arguments = pickle.load(sys.stdin.buffer)
    try:
        result = reader(*arguments)
    except Problem as problem:
        result = problem
    pickle.dump(result, sys.stdout.buffer)
