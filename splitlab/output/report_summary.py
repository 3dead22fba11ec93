"""The half page that opens the report: the question, how good the answer is, the top rules and the cautions."""

import numpy as np

from engine.evaluation.metrics import Scores
from engine.rules.listing import FAILS
from engine.wording import show_weight
from splitlab.datasets.dataset import Rows
from splitlab.output import markup
from splitlab.output.headline import baseline, costs_text
from splitlab.output.rule_figures import MARKS, figure_cells, one_class_warning, percent, rate_title
from splitlab.problems import counted, listed, quoted
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds.registry import is_hand_tuned, kind_of
from splitlab.results.profile import Profile
from splitlab.results.rule_table import RuleTable
from splitlab.state.workspace import Setup

_TOP_RULES = 3
_SUBJECTS = {"tree": "A decision tree of {}", "rules": "A list of {}", "knn": "A vote of the most similar rows ({})"}


def question(analysis: Analysis) -> str:
    dataset, names = analysis.dataset, list(map(str, analysis.dataset.trained_classes))
    if analysis.interest is None:
        return f"What is a row's {quoted(dataset.target)}? It is one of {listed(map(quoted, names))}."
    share = dataset.trained_counts[names.index(analysis.interest)] / dataset.trained_counts.sum()
    return (
        f"Which rows have {quoted(analysis.interest)} as their {dataset.target}? It is {percent(share)} of the"
        f" {show_weight(dataset.trained_counts.sum())} rows that the model learnt from."
    )


def answer(analysis: Analysis, setup: Setup, scores: Scores) -> str:
    kind, measure, (label, plain) = kind_of(setup), analysis.measure, baseline(analysis, scores)
    subject = _SUBJECTS[kind.section].format(kind.headline(analysis.fitted(setup)))
    unseen = "that it had not seen" if len(analysis.dataset.test) else "that were each left out in turn"
    always = f"always saying {quoted(label)}"
    if analysis.dataset.times is not None:
        unseen = "from later than any that it had seen"
    sentences = [f"{subject} is right on {scores.accuracy:.1%} of {counted(scores.n_rows, 'row')} {unseen},"]
    sentences.append(f"against {plain.accuracy:.1%} for {always}.")
    if analysis.interest in (names := list(map(str, scores.classes))):
        k = names.index(analysis.interest)
        hits, among = show_weight(scores.confusion[k, k]), counted(scores.support[k], "row")
        found = f"It finds {hits} of the {among} of {quoted(names[k])}"
        is_said = scores.confusion[:, k].any()
        sentences.append(
            f"{found}, and is right {percent(scores.precision[k])} of the times that it says so."
            if is_said
            else f"{found}."
        )
    if measure.costs:
        ours, theirs = (measure.show(measure.of(each)) for each in (scores, plain))
        sentences.append(
            f"Where {costs_text(analysis)}, its mistakes cost {ours} a row, against {theirs} for {always}."
        )
    return " ".join(sentences)


def _top_places(table: RuleTable) -> list[int]:
    """Those that catch most of the class of interest or, without one, that decide most rows. Test rows choose none."""
    listing, training = table.listing, table.tallies["training"]
    places = [place for place in np.argsort(-training.hits, kind="stable").tolist() if training.rows[place]]
    giving = [place for place in places if listing.verdicts[place] == training.labels[place]]
    top = (giving or places)[:_TOP_RULES]
    if all(listing.rules[place] for place in top):
        return top
    # "Otherwise" means something only after the rules that take most rows from it.
    others = [place for place in np.argsort(-training.rows, kind="stable").tolist() if place not in top]
    return sorted([*top, *others][: _TOP_RULES + 2]) if len(listing.rules) > 1 else []


def top_rules(table: RuleTable) -> str:
    listing = table.listing
    if not (places := _top_places(table)):
        return ""
    part = "test" if "test" in table.tallies else "training"
    rows = [
        [f"{place + 1}. {listing.sentence(place)}", n_rows, rate, lift.removesuffix("×")]
        for place, (n_rows, rate, _, lift) in zip(places, figure_cells(table.tallies[part], places), strict=True)
    ]
    header = ["Rule", "Unseen rows" if part == "test" else "Training rows", rate_title(table), "Times the usual rate"]
    order = "<p>A rule applies only to rows that no rule with a lower number takes.</p>" if listing.is_ordered else ""
    return markup.table(header, rows, remarks=[MARKS[table.marks[place]] for place in places]) + order


def cautions(analysis: Analysis, setup: Setup, scores: Scores, rows: Rows, table: RuleTable | None) -> list[str]:
    profile, measure, found = Profile(analysis), analysis.measure, []
    values = [measure.of(baseline(analysis, scores)[1]), measure.of(scores)]
    is_close = abs(values[1] - values[0]) <= 2 * measure.standard_error(scores)
    if is_close or 0 in measure.leaders(values):
        how = "not clearly better" if is_close else "worse"
        found.append(f"By {measure.name}, the model is {how} than giving every row the same answer.")
    if table is not None and (warning := one_class_warning(table)):
        found.append(warning)
    if not len(analysis.dataset.test) and is_hand_tuned(setup):
        found.append("The parts that were placed by hand saw every row, so the score may be optimistic.")
    fresh = profile.fresh_scores(scores, rows)
    if fresh is not None and (share := profile.telling_repeats(rows)):
        rest = f" On the others it is right on {fresh.accuracy:.1%}." if len(fresh.actual) else ""
        found.append(f"{percent(share)} of the test rows repeat a training row.{rest}")
    if table is not None and (n_failing := int((table.marks == FAILS).sum())):
        found.append(
            f"{counted(n_failing, 'rule fails', 'rules fail')} on the test rows, which would give another class."
        )
    low, high = scores.interval
    outlook = f"On new rows like these, expect it to be right on {low:.0%} to {high:.0%}."
    if analysis.dataset.times is not None:
        outlook += " That range holds for the tested period only: a later one can differ by much more."
    found.append(f"{outlook} The model shows what goes together, not what causes what.")
    return [*profile.cautions(), *filter(None, [profile.time_advice()]), *found]
