"""Guided examples. Each is only a workspace, and a few sentences for each page that it visits."""

from dataclasses import dataclass

from msgspec.structs import replace

from splitlab.state.samples import sample_workspace
from splitlab.state.workspace import (
    DataSettings,
    KnnSettings,
    RuleSettings,
    Source,
    Split,
    TreeSettings,
    View,
    Workspace,
    with_value,
)


@dataclass(frozen=True)
class Lesson:
    """`pages` maps a page to its text; the lesson opens on the first."""

    title: str
    workspace: Workspace
    pages: dict[str, str]


LESSONS = {
    "cuts": Lesson(
        "Gini cuts to C4.5",
        Workspace(DataSettings(split=Split("all")), tree=TreeSettings(c45_on_cuts=True)),
        {
            "cuts": "Two cuts sort the petals into three nearly pure bins. Drag a line and watch the Gini impurity"
            " rise: no other pair does better. Then open the Tree page, where C4.5 branches on these bins.",
            "tree": "Each branch is a bin from the Cuts page. With the optimal cuts, petal width wins the root, but"
            " only just: move one of its cuts, and petal length usually takes over. Force petal width under"
            " Steer, and the branches follow your cuts. Switch off “On the tuned cuts” to let C4.5 find its own"
            " thresholds.",
        },
    ),
    "id3": Lesson(
        "ID3 by hand",
        replace(sample_workspace("weather"), tree=TreeSettings("ID3")),
        {
            "tree": "Nine days say yes and five say no: 0.940 bits of doubt. Work out how much each column removes,"
            " and check it beside the tree. Then click the sunny branch and do it again. The Export tab has the"
            " answer key."
        },
    ),
    "ratio": Lesson(
        "Why gain ratio beats gain",
        Workspace(
            DataSettings(Source("penguins"), split=Split("all")),
            tree=TreeSettings("ID3", id3_on_cuts=False),
        ),
        {
            "tree": "Here every distinct number gets its own branch, so plain gain loves a column of many values: tiny"
            " branches are pure by luck. Set the criterion to gain ratio, which charges for splitting finely, and watch"
            " the root and the scores."
        },
    ),
    "pruning": Lesson(
        "Overfitting and pruning",
        replace(
            sample_workspace("churn"),
            tree=TreeSettings(prune=False, min_leaf=1),
            view=View(choices=(("tree tab", "pruning"),)),
        ),
        {
            "tree": "Unpruned, a tree learns its training rows' accidents too. See the curve below the tree:"
            " as the tree shrinks, training accuracy falls while validated accuracy rises. Click a point to adopt it."
        },
    ),
    "cart": Lesson(
        "CART, a leaf at a time",
        replace(sample_workspace("penguins"), tree=TreeSettings("CART", max_leaves=2)),
        {
            "tree": "CART always splits in two, where the Gini impurity falls most. Two leaves cannot name three"
            " species. Move the slider a leaf at a time, and watch the validated curve flatten: ● marks the smallest"
            " tree within one standard error of the best. Click a node to see under Why how far each column would"
            " lower the impurity."
        },
    ),
    "validation": Lesson(
        "Pruning on validation rows",
        replace(
            with_value(sample_workspace("churn"), "data.split.validation_percent", 25),
            tree=TreeSettings("CART", max_leaves=None),
            view=View(choices=(("tree tab", "validation"),)),
        ),
        {
            "tree": "Half the customers grow this tree, a quarter validate it and a quarter test it. Below the tree,"
            " prune after growth: each split must get more validation rows right than a leaf would, and the table"
            " counts them. Then try before growth, and see under Three scores what each did to the training and test"
            " scores."
        },
    ),
    "rare": Lesson(
        "Rare classes",
        replace(sample_workspace("churn"), tree=TreeSettings("CART", max_leaves=2)),
        {
            "tree": "Only one customer in seven leaves, so saying that nobody does is right 86% of the time. This"
            " tree's accuracy is hardly better, and it finds few who leave. Under Settings, let the classes count"
            " equally and add leaves: recall rises and precision falls. Then open Compare.",
            "compare": "Accuracy rewards ignoring a rare class, so read AUC and recall. Under Costs, say what a missed"
            " leaver costs, and every model is judged by that. Threshold shows what each cut-off would find and miss.",
        },
    ),
    "rules": Lesson(
        "From a tree to a few rules",
        replace(sample_workspace("churn"), rules=RuleSettings(max_rules=5), view=View(choices=(("model", "rules"),))),
        {
            "rules": "Five rules say who is likely to leave; the first that a customer meets decides. Lift tells how"
            " much likelier that is than for anyone. Trust the held-out columns, whose rows played no part in making"
            " the rules. Empty “Most rules” to see what more rules gain, and compare the tree's own leaves: many are"
            " small, and their intervals are wide."
        },
    ),
    "scaling": Lesson(
        "Why KNN needs scaling",
        replace(sample_workspace("wine"), knn=KnnSettings(k=5, scale="none")),
        {
            "neighbours": "Proline runs into the thousands, so without scaling it alone decides who is near:"
            " see its share"
            " under Explain a row. Choose min-max scaling and the errors all but vanish. Pixels already share one"
            " scale:"
            " pick the Digits sample on the Data page, come back, and draw a digit of your own."
        },
    ),
}


def lesson_workspace(name: str) -> Workspace:
    return with_value(LESSONS[name].workspace, "view.lesson", name)
