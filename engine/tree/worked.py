"""Splits worked out as in a textbook, and a whole tree's answer key in Markdown."""

from collections.abc import Callable

from engine.arrays import Array
from engine.impurity import entropy_of, gini_of
from engine.tree.inspection import Candidate, Inspector, Split, show_test
from engine.tree.paths import depth_first, rule_of
from engine.wording import code_span, literal, show_condition, show_rule, show_weight

_MOST_BRANCHES = 30


def worked_split(split: Split, criterion: str) -> list[str]:
    """Lines of plain text, with this node's numbers in the formulas."""
    partition, scored = split.partition, split.scored
    known, total = float(partition.sizes.sum()), float(partition.sizes.sum() + partition.missing)
    impurity: Callable[[Array], Array] = gini_of if criterion == "gini" else entropy_of
    name, formula = ("Gini", _gini_formula) if criterion == "gini" else ("Entropy", _entropy_formula)
    used = [b for b, size in enumerate(partition.sizes) if size > 0]
    shown, more = used[:_MOST_BRANCHES], " + …" if len(used) > _MOST_BRANCHES else ""
    before, after = partition.before(impurity), partition.after(impurity)

    lines = [f"{name} before the split", f"  {formula(partition.counts.sum(axis=1))} = {before:.3f}"]
    if partition.missing:
        lines.insert(0, f"The value is known for {show_weight(known)} of {show_weight(total)} rows; only those count.")
    for b in shown:
        lines.append(f"{name} where {show_condition(split.column, split.branches[b])}")
        lines.append(f"  {formula(partition.counts[:, b])} = {impurity(partition.counts[:, b]):.3f}")
    weighted = (f"{_share(partition.sizes[b], known)} × {impurity(partition.counts[:, b]):.3f}" for b in shown)
    lines += [f"{name} after the split", f"  {' + '.join(weighted)}{more} = {after:.3f}"]
    difference, gain = f"{before:.3f} - {after:.3f}", partition.decrease(impurity)
    difference = f"{_share(known, total)} × ({difference})" if partition.missing else difference
    lines += ["Gini decrease" if criterion == "gini" else "Gain", f"  {difference} = {gain:.3f}"]
    if scored and scored.penalty:
        lines.append(f"Gain after the penalty for trying {scored.n_positions:,} thresholds")
        lines.append(f"  {gain:.3f} - log2({scored.n_positions})/{show_weight(total)} = {scored.gain:.3f}")
        gain = scored.gain
    if criterion != "gini" and partition.split_information:
        terms = _entropy_formula([*partition.sizes[shown], partition.missing], total)
        lines += ["Split information", f"  {terms}{more.replace('+', '-')} = {partition.split_information:.3f}"]
        lines += [
            "Gain ratio",
            f"  {gain:.3f} / {partition.split_information:.3f} = {gain / partition.split_information:.3f}",
        ]
    return lines


def _share(part: float, whole: float) -> str:
    return f"{show_weight(part)}/{show_weight(whole)}".replace(",", "")


def _entropy_formula(counts: Array | list[float], total: float | None = None) -> str:
    shares = [_share(count, total or sum(counts)) for count in counts if count > 0]
    return "-" + " - ".join(f"{share} log2({share})" for share in shares)


def _gini_formula(counts: Array) -> str:
    return "1 - " + " - ".join(f"({_share(count, counts.sum())})²" for count in counts if count > 0)


def _table_row(candidate: Candidate) -> str:
    test = code_span(show_test(candidate.column, candidate.threshold)).replace("|", "\\|")
    figures = (candidate.gain, candidate.split_information, candidate.gain_ratio)
    cells = [f"{figure:.3f}" if candidate.possible else "" for figure in figures]
    return f"| {' | '.join([test, *cells, candidate.verdict])} |"


def worked_solution(inspector: Inspector) -> str:
    """Every node of the tree, in reading order."""
    model, criterion = inspector.model, inspector.rules.criterion
    tree, verdicts = model.tree_, model.node_classes()
    gain = "Gini decrease" if criterion == "gini" else "Gain"
    lines = ["# Worked solution", "", f"{type(model).__name__} on {show_weight(tree.weight[0])} training rows."]
    for step, node in enumerate(depth_first(tree), 1):
        report = inspector.report(node)
        counts = zip(model.classes_, tree.counts[node], strict=True)
        tally = ", ".join(f"{show_weight(count)} {code_span(label)}" for label, count in counts if count > 0)
        lines += ["", f"## {step}. {code_span(show_rule(model.columns_, rule_of(model.path_to(node))))}", ""]
        lines.append(f"Rows: {tally or 'none'}.")
        if tree.is_leaf[node]:
            lines += ["", f"Leaf: {code_span(model.classes_[verdicts[node]])}."]
        elif report.split:
            lines += ["", f"| Test | {gain} | Split information | Gain ratio | Verdict |", "|---|--:|--:|--:|---|"]
            lines += [*map(_table_row, report.candidates), "", "The split:", ""]
            lines += [f"    {' '.join(line.splitlines())}" for line in worked_split(report.split, criterion)]
        for sentence in report.story:
            lines += ["", literal(sentence)]
    return "\n".join(lines) + "\n"
