"""Files that are often taken for tables, and what to tell whoever brings one."""

import re
from collections import Counter
from collections.abc import Collection

from splitlab.problems import Problem

MODEL = "The file is a Splitlab model, not a table. Open it on the Predict page, with “Open a model”."
PROJECT = "The file is a Splitlab project, not a table. Open it as your own file on the Data page."
_STARTS = {
    r"(?i)\s*<(!doctype html|html)\b": (
        "The file is a web page, not a table. Download the raw file that the page shows. If Excel opens it as a"
        " table, save it there as .xlsx."
    ),
    r"\s*<\?xml\s": "The file is XML, which Splitlab does not read. Save the table as CSV or .xlsx.",
    r"version \S+git-lfs\S+\noid ": "The file is only Git LFS's pointer to a table. Download the raw file itself.",
}
_UCI_HEADING = re.compile(
    r"(?im)^[ \t]*(?:\d+\.[ \t]*)?(title|sources?|past usage|relevant information|number of instances"
    r"|number of attributes|attribute information|missing attribute values|class distribution)\b[^,;\n]{0,30}(?::|$)"
)
_C45_ATTRIBUTE = re.compile(r"[^:,;\t]+:\s*(?:(?:continuous|symbolic|ignore|label|discrete \d+)\s*\.?|[^:,]+,[^:]+\.)")


def refuse_other_archives(names: Collection[str]) -> None:
    if "splitlab-project.json" in names:
        raise Problem(PROJECT)
    if "word/document.xml" in names or "ppt/presentation.xml" in names:
        raise Problem("The file is a Word or PowerPoint document. Copy its table into a spreadsheet, and save that.")


def refuse_other_text(head: str) -> None:
    for start, message in _STARTS.items():
        if re.match(start, head):
            raise Problem(message)
    if _describes_columns(head):
        raise Problem(
            "The file describes a table, as a .names file does, and holds no rows. Choose the file with the rows,"
            " which usually ends in .data."
        )


def _describes_columns(head: str) -> bool:
    """C4.5's list of attributes, or the prose that comes with a UCI data set."""
    lines = [text for line in head.split("\n", 2000)[:2000] if (text := line.partition("|")[0].strip())]
    attributes = sum(bool(_C45_ATTRIBUTE.fullmatch(line)) for line in lines)
    # The classes come first, and are no attribute.
    if attributes and 2 * attributes >= len(lines) and not _C45_ATTRIBUTE.fullmatch(lines[0]):
        return True
    if len({heading.lower() for heading in _UCI_HEADING.findall(head)}) < 3:
        return False
    # Some files have their rows below the description.
    widths = Counter(len(re.split(r"[,;\s]+", line)) for line in lines)
    return 2 * widths.most_common(1)[0][1] < len(lines)
