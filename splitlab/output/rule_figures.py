"""A rule's figures in words, for the Rules page and the report alike."""

from collections.abc import Sequence

from engine.rules.listing import FAILS, WEAKER, Tally
from engine.wording import show_weight
from splitlab.problems import counted, quoted
from splitlab.results.rule_table import RuleTable

MARKS = {"": "", FAILS: "fails on held-out rows", WEAKER: "weaker on held-out rows"}


def rate_title(table: RuleTable) -> str:
    return "Right" if table.interest is None else f"Rate of {table.interest}"


def percent(share: float) -> str:
    """0% and 100% only if they are exact."""
    return "<1%" if 1e-9 < share <= 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def figure_cells(tally: Tally, places: Sequence[int]) -> list[tuple[str, str, str, str]]:
    """For each place: (rows, rate, the rate's interval, lift)."""
    rows, rates, (low, high), lifts = tally.rows, tally.rates, tally.intervals, tally.lifts
    return [
        (show_weight(rows[i]), percent(rates[i]), f"{100 * low[i]:.0f}–{100 * high[i]:.0f}", f"{lifts[i]:.1f}×")
        if rows[i]
        else ("0", "", "", "")
        for i in places
    ]


def one_class_warning(table: RuleTable) -> str | None:
    """A threshold can lie beyond every rule's probability."""
    model, verdicts = table.listing.model, set(table.listing.verdicts.tolist())
    if len(verdicts) > 1 or len(table.listing.rules) == 1 or model.threshold is None:
        return None
    label = quoted(model.classes_[verdicts.pop()])
    return f"At this decision threshold every rule gives {label}, so no rows are told apart."


def how_to_read(table: RuleTable) -> str:
    of_class = "the rule's class" if table.interest is None else quoted(table.interest)
    sentences = [
        "The first rule that a row meets decides, so each counts only the rows that those before it leave. A blank"
        " meets no condition."
        if table.listing.is_ordered
        else "Each row counts under one leaf: where a blank spreads it over several, the one that gets most of it.",
        f"Beside the rate of {of_class} is its 95% interval. Lift is that rate over the rate among all rows.",
    ]
    if n_marked := int((table.marks != "").sum()):
        sentences.append(
            f"{counted(n_marked, 'rule is', 'rules are')} marked. “Fails” means that a rule's held-out rows would"
            " give another class; “weaker”, that it is right less often on them, by more than chance."
        )
    if "test" not in table.tallies and table.places:
        sentences.append("No rows are held out, so these figures flatter the rules. Choose a split on the Data page.")
    return " ".join(sentences)
