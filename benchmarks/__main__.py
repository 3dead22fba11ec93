import importlib
import re
import sys
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
SUITES = dict.fromkeys(["trees", "knn", "cuts", "reading", "memory", "dashboard", "load"], "performance.md")
SUITES["spark"] = "spark.md"

for suite in sys.argv[1:] or SUITES:
    lines = []
    for line in importlib.import_module(f"benchmarks.{suite}").run():
        print(line, flush=True)
        lines.append(line)
    page = DOCS / SUITES[suite]
    before, _, after = re.split(rf"(?s)(?<=<!-- {suite} -->\n)(.*?)(?=<!-- end -->)", page.read_text(encoding="utf-8"))
    page.write_text(before + "\n".join(lines) + "\n" + after, encoding="utf-8")
