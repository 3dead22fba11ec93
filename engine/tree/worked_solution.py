"""Splits worked out as in a textbook, and a whole tree's answer key in Markdown."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.impurity import ENTROPY, GINI, Partition, n_log_n
from engine.tree.inspection import Candidate, Division, Inspector
from engine.tree.paths import rule_of
from engine.tree.split_rules import SplitRules
from engine.wording import code_span, literal, show_condition, show_rule, show_weight

ROUNDING_NOTE = "Results come from unrounded figures. Where the rounded ones give other last digits, the line has ≈."
_MOST_BRANCHES = 30
_PLACES = 3


class _Term(NamedTuple):
    """A piece of arithmetic as it is printed, and what a calculator makes of that very text."""

    text: str
    value: float


def _figure(value: float, places: int = _PLACES) -> _Term:
    text = f"{value:z.{places}f}"
    return _Term(text, float(text))


def _weight(weight: float) -> _Term:
    """A sliver of a row keeps three digits, since 0 can be neither divided by nor put in a logarithm."""
    whole_rows = bool(weight >= 1)
    text = np.format_float_positional(float(weight), 2 if whole_rows else 3, fractional=whole_rows, trim="-")
    return _Term(text, float(text))


def _share(part: float, whole: float) -> _Term:
    above, below = _weight(part), _weight(whole)
    return _Term(f"{above.text}/{below.text}", above.value / below.value)


def _times(first: _Term, second: _Term) -> _Term:
    return _Term(f"{first.text} × {second.text}", first.value * second.value)


def _minus(first: _Term, second: _Term) -> _Term:
    return _Term(f"{first.text} - {second.text}", first.value - second.value)


def _sum(terms: Sequence[_Term]) -> _Term:
    return _Term(" + ".join(term.text for term in terms), sum(term.value for term in terms))


def _entropy(counts: Iterable[float], total: float) -> _Term:
    shares = [_share(count, total) for count in counts if count > 0]
    text = "-" + " - ".join(f"{share.text} log2({share.text})" for share in shares)
    return _Term(text, -sum(share.value * math.log2(share.value) for share in shares))


def _gini(counts: Iterable[float], total: float) -> _Term:
    shares = [_share(count, total) for count in counts if count > 0]
    text = "1 - " + " - ".join(f"({share.text})²" for share in shares)
    return _Term(text, 1 - sum(share.value**2 for share in shares))


_FORMULAS = {ENTROPY: _entropy, GINI: _gini}


def _equation(left: _Term, result: float, places: int = _PLACES) -> str:
    """The result is the true one. It follows = only if the left side, as printed, rounds to it."""
    right = _figure(result, places)
    holds = abs(left.value - right.value) <= 0.5 * 10**-places + 1e-12
    return f"  {left.text} {'=' if holds else '≈'} {right.text}"


def worked_split(split: Division, rules: SplitRules) -> list[str]:
    """Lines of plain text, with this node's numbers in the formulas. Those with arithmetic are indented."""
    partition, scored, impurity = split.partition, split.scored, rules.impurity
    known, total = float(partition.sizes.sum()), float(partition.sizes.sum() + partition.missing)
    if not known:
        return ["The value is missing in every row here, so the split gains nothing."]
    name, formula = impurity.name, _FORMULAS[impurity]
    shown, others = np.split(np.flatnonzero(partition.sizes), [_MOST_BRANCHES])
    before, after, gain = partition.before(impurity.of), partition.after(impurity.of), partition.decrease(impurity.of)
    within = impurity.of(partition.counts)

    lines = [f"{name} before the split", _equation(formula(partition.counts.sum(axis=1), known), before)]
    if partition.missing:
        lines.insert(0, f"The value is known for {show_weight(known)} of {show_weight(total)} rows; only those count.")
    for b in shown:
        lines.append(f"{name} where {show_condition(split.column, split.branches[b])}")
        lines.append(_equation(formula(partition.counts[:, b], partition.sizes[b]), within[b]))
    weighted = [_times(_share(partition.sizes[b], known), _figure(within[b])) for b in shown]
    if len(others):
        weighted.append(_figure(partition.sizes[others] @ within[others] / known))
    lines += [f"{name} after the split{_about_last_term(others)}", _equation(_sum(weighted), after)]
    difference = _minus(_figure(before), _figure(after))
    if partition.missing:
        difference = _times(_share(known, total), _Term(f"({difference.text})", difference.value))
    lines += [figure_names(rules)[0], _equation(difference, gain)]
    if scored.penalty:
        rows = _weight(total)
        penalty = _Term(f"log2({scored.n_positions})/{rows.text}", math.log2(scored.n_positions) / rows.value)
        lines.append(f"Gain after the penalty for a choice of {scored.n_positions:,} thresholds")
        lines.append(_equation(_minus(_figure(gain), penalty), scored.gain))
    if rules.has_ratio and scored.split_information > 0:
        lines += _worked_ratio(partition, scored, shown, others)
    return lines


def _worked_ratio(partition: Partition, scored: Candidate, shown: Array, others: Array) -> list[str]:
    total = float(partition.sizes.sum() + partition.missing)
    terms = [_entropy([*partition.sizes[shown], partition.missing], total)]
    if len(others):
        terms.append(_figure(-n_log_n(partition.sizes[others] / total).sum()))
    # A small divisor keeps three digits.
    places = max(_PLACES, 2 - math.floor(math.log10(scored.split_information)))
    gain, divisor = _figure(scored.gain, places), _figure(scored.split_information, places)
    return [
        f"Split information{_about_last_term(others)}",
        _equation(_sum(terms), scored.split_information, places),
        "Gain ratio",
        _equation(_Term(f"{gain.text} / {divisor.text}", gain.value / divisor.value), scored.gain_ratio),
    ]


def _about_last_term(others: Array) -> str:
    return f" (the last term covers the branches after the first {_MOST_BRANCHES})" if len(others) else ""


def figure_names(rules: SplitRules) -> list[str]:
    """What a table of candidates holds."""
    gain = rules.impurity.gain_name
    return [gain[0].upper() + gain[1:], *(["Split information", "Gain ratio"] if rules.has_ratio else [])]


def figures_of(candidate: Candidate, rules: SplitRules) -> list[str]:
    """A candidate's cells under `figure_names`."""
    values = (candidate.gain, candidate.split_information, candidate.gain_ratio)[: len(figure_names(rules))]
    return [_figure(value).text if candidate.possible else "" for value in values]


def _candidate_table(candidates: Sequence[Candidate], rules: SplitRules) -> list[str]:
    names = figure_names(rules)
    rows = [["Test", *names, "Verdict"], ["---", *("--:" for _ in names), "---"]]
    for candidate in candidates:
        test = code_span(candidate.name).replace("|", "\\|")
        rows.append([test, *figures_of(candidate, rules), candidate.verdict])
    return [f"| {' | '.join(row)} |" for row in rows]


def worked_solution(inspector: Inspector) -> str:
    """Every node of the tree, in reading order."""
    model, rules = inspector.model, inspector.rules
    tree, verdicts = model.tree_, model.node_classes()
    lines = ["# Worked solution", "", f"{type(model).__name__} on {show_weight(tree.weight[0])} training rows."]
    if model.threshold is not None:
        lines.append(f"A leaf gives {code_span(model.classes_[1])} if its share is above {model.threshold:.1%}.")
    lines.append(ROUNDING_NOTE)
    for step, node in enumerate(model.fitted().reading_order, 1):
        report = inspector.report(node)
        counts = zip(model.classes_, tree.counts[node], strict=True)
        tally = ", ".join(f"{show_weight(count)} {code_span(label)}" for label, count in counts if count > 0)
        lines += ["", f"## {step}. {code_span(show_rule(model.columns_, rule_of(model.path_to(node))))}", ""]
        lines.append(f"Rows: {tally or 'none'}.")
        if tree.is_leaf[node]:
            lines += ["", f"Leaf: {code_span(model.classes_[verdicts[node]])}."]
        elif report.split:
            lines += ["", *_candidate_table(report.candidates, rules), "", "The split:", ""]
            lines += [f"    {' '.join(line.splitlines())}" for line in worked_split(report.split, rules)]
        for sentence in report.story:
            lines += ["", literal(sentence)]
    return "\n".join(lines) + "\n"
