"""Real databases for the exported SQL. Servers live in a temporary folder, on 127.0.0.1, for one test session.

`database` is each of the five in turn, and `sqlite`, `duck`, `postgresql`, `mysql` and `spark_sql` are one each.
`database.predict(model, rows)` loads a DataFrame, runs the model's SQL, and returns the classes in the rows' order.
"""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

import duckdb
import pandas as pd
import psycopg
import pyarrow as pa
import pymysql
import pytest

from splitlab.state.samples import HOME
from tests.tables import records

HOST = "127.0.0.1"
TABLE = 'the "rows"'
POSITION = "row position"


class Database:
    quote_mark, placeholder = '"', "?"
    types = {"b": "BOOLEAN", "i": "BIGINT", "f": "DOUBLE PRECISION", "M": "TIMESTAMP", "O": "TEXT"}

    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def quote(self, name):
        return self.quote_mark + name.replace(self.quote_mark, 2 * self.quote_mark) + self.quote_mark

    def run(self, query):
        """The rows of the result, if there is one."""
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(query)
            return list(cursor.fetchall()) if cursor.description else []

    def load(self, rows, table):
        """Each column gets the type that its dtype suggests, so a frame of strings is all text."""
        names = ", ".join(f"{self.quote(name)} {self.types[rows[name].dtype.kind]}" for name in rows)
        self.run(f"DROP TABLE IF EXISTS {self.quote(table)}")
        self.run(f"CREATE TABLE {self.quote(table)} ({names})")
        cells = [[str(v) if isinstance(v, pd.Timestamp) else v for v in row.values()] for row in records(rows)]
        with closing(self.connection.cursor()) as cursor:
            marks = ", ".join([self.placeholder] * rows.shape[1])
            cursor.executemany(f"INSERT INTO {self.quote(table)} VALUES ({marks})", cells)

    def predict(self, model, rows, *, portable=False, types=None):
        """`types` casts columns to SQL types first. `portable` runs the query that names no dialect."""
        numbered = rows.assign(**{POSITION: range(len(rows))})
        self.load(numbered, "uncast" if types else TABLE)
        if types:
            names = {name: self.quote(name) for name in numbered}
            cast = (f"CAST({q} AS {types[name]}) AS {q}" if name in types else q for name, q in names.items())
            self.store(f"SELECT {', '.join(cast)} FROM uncast", TABLE)
        found = self.run(model.to_sql(TABLE, None if portable else self.dialect))
        assert {len(row) for row in found} == {numbered.shape[1] + 1}
        return [row[-1] for row in sorted(found, key=lambda row: row[-2])]

    def store(self, query, table):
        self.run(f"DROP TABLE IF EXISTS {self.quote(table)}")
        self.run(f"CREATE TABLE {self.quote(table)} AS {query}")


class DuckDB(Database):
    def run(self, query):
        # Through Arrow, since fetchall needs pytz for a time with a zone.
        result = self.connection.sql(query)
        return [] if result is None else _tuples(result.to_arrow_table())

    def load(self, rows, table):
        self.connection.register("frame", rows)
        self.store("SELECT * FROM frame", table)


class PostgreSQL(Database):
    placeholder = "%s"


class MySQL(Database):
    quote_mark, placeholder = "`", "%s"
    types = Database.types | {"M": "DATETIME(6)"}


class Spark(Database):
    quote_mark = "`"

    def run(self, query):
        return _tuples(self.connection.sql(query).toArrow())

    def load(self, rows, table):
        frame = self.connection.createDataFrame(pa.Table.from_pandas(rows, preserve_index=False))
        frame.createOrReplaceTempView(self.quote(table))

    def store(self, query, table):
        self.connection.sql(query).createOrReplaceTempView(self.quote(table))


def _tuples(table):
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def _program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    return found or pytest.skip(f"These tests need {name}: apt-get install postgresql mariadb-server.")


@contextmanager
def _server(commands, connect, stop):
    """`commands(folder, port)` gives the one that makes the data folder, and the one that serves it."""
    # Neither server runs as root, and pytest's own temporary folders are closed to other users.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        if user:
            shutil.chown(folder, user)
        with socket.create_server((HOST, 0)) as probe:
            port = probe.getsockname()[1]
        prepare, serve = commands(folder, port)
        options = {"user": user, "cwd": folder, "stdout": log, "stderr": log}

        def fail():
            log.seek(0)
            pytest.fail(f"{serve[0]} did not start:\n{log.read().decode()}")

        if subprocess.run(prepare, **options).returncode:
            fail()
        with subprocess.Popen(serve, **options) as process:
            try:
                deadline, connection = time.monotonic() + 60, None
                while connection is None:
                    try:
                        connection = connect(port)
                    except (psycopg.OperationalError, pymysql.OperationalError):
                        if process.poll() is not None or time.monotonic() > deadline:
                            fail()
                        time.sleep(0.1)
                with connection:
                    yield connection
            finally:
                process.send_signal(stop)


@pytest.fixture(scope="session")
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield Database("sqlite", connection)


@pytest.fixture(scope="session")
def duck():
    with duckdb.connect() as connection:
        yield DuckDB("duckdb", connection)


@pytest.fixture(scope="session")
def postgresql():
    initdb = Path(_program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve()

    def commands(folder, port):
        prepare = [initdb, "-D", folder, "-U", "tests", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        return prepare, [initdb.with_name("postgres"), "-D", folder, "-h", HOST, "-p", str(port), "-k", "", "-F"]

    def connect(port):
        return psycopg.connect(host=HOST, port=port, user="tests", dbname="postgres", autocommit=True)

    with _server(commands, connect, signal.SIGINT) as connection:
        yield PostgreSQL("postgresql", connection)


@pytest.fixture(scope="session")
def mysql():
    install, server = _program("mariadb-install-db"), _program("mariadbd", "/usr/sbin")

    def commands(folder, port):
        shared = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", "--innodb-log-file-size=8M"]
        address = [f"--bind-address={HOST}", f"--port={port}", f"--socket={folder}/socket"]
        prepare = [install, *shared, "--auth-root-authentication-method=normal"]
        return prepare, [server, *shared, *address, "--innodb-flush-log-at-trx-commit=0"]

    def connect(port):
        return pymysql.connect(host=HOST, port=port, user="root", autocommit=True)

    with _server(commands, connect, signal.SIGTERM) as connection:
        database = MySQL("mysql", connection)
        # Like the usual defaults, this collation ignores case, accents and trailing spaces.
        database.run("CREATE DATABASE tests CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci")
        database.run("USE tests")
        yield database


@pytest.fixture(scope="session")
def spark_session():
    """Tests that use it belong to `xdist_group("spark")`, so that only one worker starts Java."""
    if not (find_spec("pyspark") and shutil.which("java")):
        pytest.skip('The Spark tests need Java and pip install ".[spark]".')
    import splitlab.spark

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(HOME), prepend=os.pathsep)
        session = splitlab.spark.local_session(2)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def spark_sql(spark_session):
    return Spark("spark", spark_session)


@pytest.fixture(
    params=["sqlite", "duck", "postgresql", "mysql", pytest.param("spark_sql", marks=pytest.mark.xdist_group("spark"))]
)
def database(request):
    return request.getfixturevalue(request.param)
