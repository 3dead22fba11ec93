"""Grow the engine's own trees on a Spark DataFrame. Spark only counts; the engine chooses and prunes."""

from importlib.util import find_spec

if find_spec("pyspark") is None:
    raise ImportError('splitlab.spark needs PySpark: run pip install ".[spark]" in a clone of Splitlab.')

from splitlab.spark.api import fit, local_session, predict

__all__ = ["fit", "local_session", "predict"]
