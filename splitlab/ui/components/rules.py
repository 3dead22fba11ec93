"""The table of rules."""

from collections.abc import Callable, Sequence
from typing import Any

from splitlab.output.rule_figures import MARKS, figure_cells, rate_title
from splitlab.results.rule_table import PARTS, RuleTable
from splitlab.ui.components import _mount


def rules_table(
    table: RuleTable,
    shown: Sequence[int],
    colours: Sequence[str],
    order: tuple[str, bool],
    selected: int | None,
    on_sort: Callable[[Any], None],
    on_pick: Callable[[int], None],
) -> None:
    """`order` is (its name, whether it falls). `shown` has places, while `selected` and picks are rules' numbers."""
    listing = table.listing
    by_part = [figure_cells(tally, shown) for tally in table.tallies.values()]
    rules = [
        {
            "number": place + 1,
            "conditions": listing.conditions[place],
            "label": str(listing.model.classes_[listing.verdicts[place]]),
            "colour": colours[listing.verdicts[place]],
            "mark": MARKS[table.marks[place]],
            "cells": cells,
        }
        for place, *cells in zip(shown, *by_part, strict=True)
    ]
    data = {
        "parts": {part: PARTS[part] for part in table.tallies},
        "figures": {"rows": "Rows", "rate": rate_title(table), "lift": "Lift"},
        "rules": rules,
        "order": order[0],
        "falling": order[1],
        "selected": selected,
        "can_open": bool(table.places),
    }
    _mount("rules", "rules-table", data, sort=on_sort, pick=on_pick)
