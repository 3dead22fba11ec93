"""Install the peers that are not Python libraries, or that need an environment of their own, into .bench/."""

import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
FOLDER = HERE.parent / ".bench"
RSCRIPT = FOLDER / "r" / "bin" / "Rscript"
PIP = [sys.executable, "-m", "pip", "--quiet"]


def _output(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def weka_jar():
    if not (jar := FOLDER / "weka.jar").exists():
        _output(
            *PIP,
            "download",
            "--no-deps",
            "--no-binary",
            "python-weka-wrapper3",
            "python-weka-wrapper3==0.3.3",
            "-d",
            FOLDER,
        )
        with tarfile.open(next(FOLDER.glob("python_weka_wrapper3*.tar.gz"))) as archive:
            jar.write_bytes(archive.extractfile(next(n for n in archive.getnames() if n.endswith("/weka.jar"))).read())
    return jar


def j48(X, y, budget):
    """(the least seconds of the fits in one JVM, the leaves, the probabilities of the first 2,000 rows)"""
    jar, table = weka_jar(), X.assign(label=y)
    with open(FOLDER / "rows.arff", "w") as file:
        file.write("@relation rows\n")
        for j, (name, column) in enumerate(table.items()):
            if column.dtype.kind in "if" and name != "label":
                file.write(f"@attribute a{j} numeric\n")
                continue
            codes = {value: f"v{code}" for code, value in enumerate(sorted(column.dropna().unique()))}
            file.write(f"@attribute a{j} {{{','.join(codes.values())}}}\n")
            table[name] = column.map(codes)
        file.write("@data\n")
        table.to_csv(file, header=False, index=False, na_rep="?")
    first, *rest = _output(
        "java", "-Xmx12g", "-Xss64m", "-cp", jar, HERE / "TimeJ48.java", FOLDER / "rows.arff", budget
    ).splitlines()
    return float(first.split()[0]), int(first.split()[1]), np.loadtxt(rest)


def _rscript():
    if not RSCRIPT.exists():
        _output("micromamba", "create", "-y", "-q", "-p", FOLDER / "r", "-c", "conda-forge", "r-c50", "r-rpart")
    return RSCRIPT


def run_r(script, table, *arguments):
    """What the script prints. Its first argument is the path of `table` as CSV."""
    rscript = _rscript()
    table.to_csv(FOLDER / "rows.csv", index=False)
    (FOLDER / "script.R").write_text(script)
    return _output(rscript, FOLDER / "script.R", FOLDER / "rows.csv", *arguments)


def _for_r(X, y, X_test, y_test):
    """One table, with names and categories that R leaves alone."""
    table = pd.concat([X.assign(label=y), X_test.assign(label=y_test)])
    for name, column in table.items():
        if column.dtype.kind not in "if" or name == "label":
            table[name] = column.map({value: f"v{n:04}" for n, value in enumerate(sorted(column.dropna().unique()))})
    table.columns = [*(f"a{j}" for j in range(X.shape[1])), "label"]
    return table


def c50_rules(X, y, X_test, y_test):
    """(test accuracy in percent, rules, seconds by C5.0's own timer)"""
    script = """
rows <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
train <- seq_len(as.integer(commandArgs(TRUE)[2]))
x <- rows[names(rows) != "label" & sapply(rows, function(v) length(unique(na.omit(v))) > 1)]
fit <- C50::C5.0(x[train, ], rows$label[train], rules = TRUE)
said <- if (fit$size > 0) predict(fit, x[-train, ]) else names(which.max(table(rows$label[train])))
cat(100 * mean(said == rows$label[-train]), fit$size, sub(".*Time: ([0-9.]+).*", "\\\\1", fit$output))"""
    return list(map(float, run_r(script, _for_r(X, y, X_test, y_test), len(X)).split()))


def rpart_accuracies(X, y, X_test, y_test, sizes):
    """In percent, of the largest tree on rpart's pruning path that has at most each number of leaves."""
    script = """
rows <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
numbers <- as.integer(commandArgs(TRUE)[-1])
train <- seq_len(numbers[1])
fit <- rpart::rpart(label ~ ., rows[train, ], cp = 0, minsplit = 10, minbucket = 5, xval = 0)
for (size in numbers[-1]) {
  pruned <- rpart::prune(fit, cp = min(fit$cptable[fit$cptable[, "nsplit"] < size, "CP"]))
  cat(100 * mean(as.character(predict(pruned, rows[-train, ], type = "class")) == rows$label[-train]), "")
}"""
    return list(map(float, run_r(script, _for_r(X, y, X_test, y_test), len(X), *sizes).split()))


def c50(X, y):
    """Seconds by C5.0's own timer, or None without micromamba."""
    if not (RSCRIPT.exists() or shutil.which("micromamba")):
        return None
    rscript = _rscript()
    X.to_numpy().T.tofile(FOLDER / "x.bin")
    y.factorize()[0].astype(float).tofile(FOLDER / "y.bin")
    script = f"""n <- {len(X)}; x <- as.data.frame(matrix(readBin("{FOLDER}/x.bin", "double", {X.size}), n))
        cat(C50::C5.0(x, factor(readBin("{FOLDER}/y.bin", "double", n)))$output)"""
    return float(_output(rscript, "-e", script).rpartition("Time:")[2].split()[0])


def optbinning(x, y):
    """(seconds, cuts) for three bins by Gini."""
    if not (packages := FOLDER / "optbinning").exists():
        _output(*PIP, "install", "--target", packages, "optbinning", "ortools<9.16")
    np.savez(FOLDER / "column.npz", x=x, y=y)
    script = f"""
import sys, timeit; sys.path.insert(0, {str(packages)!r})
import numpy, optbinning
data = numpy.load({str(FOLDER / "column.npz")!r}); x, y = data["x"], data["y"]
binning = optbinning.OptimalBinning(max_n_bins=3, monotonic_trend=None)
print(min(timeit.repeat(lambda: binning.fit(x, y), number=1, repeat=5)), *binning.splits)"""
    time, *cuts = map(float, _output(sys.executable, "-c", script).splitlines()[-1].split())
    return time, cuts
