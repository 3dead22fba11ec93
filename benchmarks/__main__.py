"""Run the suites that are named, or all of them, and rewrite their tables in the docs."""

import importlib
import sys
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
SUITES = dict.fromkeys(
    ["trees", "cart", "sizes", "rules", "knn", "cuts", "reading", "memory", "dashboard", "load"], "performance.md"
)
SUITES["spark"] = "spark.md"


def rewrite(suite):
    lines = []
    for line in importlib.import_module(f"benchmarks.{suite}").run():
        print(line, flush=True)
        lines.append(line)
    page = DOCS / SUITES[suite]
    before, mark, rest = page.read_text(encoding="utf-8").partition(f"<!-- {suite} -->\n")
    page.write_text(before + mark + "\n".join(lines) + "\n" + rest[rest.index("<!-- end -->") :], encoding="utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:] or SUITES:
        rewrite(name)
