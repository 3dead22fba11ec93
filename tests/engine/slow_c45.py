"""C4.5 as plainly as it can be written: recursive, a row at a time. The fast grower is checked against it."""

import math
from collections import Counter
from dataclasses import dataclass, field
from statistics import NormalDist

EPSILON = 1e-6


@dataclass
class Node:
    counts: Counter
    column: str | None = None
    threshold: float | None = None
    children: list = field(default_factory=list)

    @property
    def weight(self):
        return sum(self.counts.values())

    @property
    def errors(self):
        return self.weight - max(self.counts.values(), default=0)

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] or [self]


def tally(examples):
    counts = Counter()
    for _, label, weight in examples:
        counts[label] += weight
    return counts


def weight_of(examples):
    return sum(weight for *_, weight in examples)


def entropy(weights):
    total = sum(weights)
    return -sum(w / total * math.log2(w / total) for w in weights if w > 1e-12)


class SlowC45:
    """`rows` are dicts, with None for missing. An example is (row, label, weight)."""

    def __init__(self, rows, labels, confidence=0.25, min_leaf=2, prune=True, subtree_raising=True):
        self.confidence, self.min_leaf, self.raising = confidence, min_leaf, subtree_raising
        self.classes = sorted(set(labels))
        self.values = {name: sorted({row[name] for row in rows} - {None}) for name in rows[0]}
        self.categorical = {name for name, values in self.values.items() if values and isinstance(values[0], str)}
        crowded = {name for name in self.categorical if len(self.values[name]) >= 0.3 * len(rows) - EPSILON}
        self.averaged = set(self.values) - crowded or set(self.values)
        examples = [(row, label, 1.0) for row, label in zip(rows, labels, strict=True)]
        self.root = self.grow(examples)
        self.collapse(self.root)
        if prune:
            self.prune(self.root, examples)

    def branch(self, node, value):
        if value is None or (node.threshold is None and value not in self.values[node.column]):
            return None
        return self.values[node.column].index(value) if node.threshold is None else int(value > node.threshold)

    def divide(self, node, examples):
        parts = [[] for _ in range(len(self.values[node.column]) if node.threshold is None else 2)]
        blank = []
        for example in examples:
            branch = self.branch(node, example[0][node.column])
            (blank if branch is None else parts[branch]).append(example)
        sizes = [weight_of(part) for part in parts]
        for part, size in zip(parts, sizes, strict=True):
            part += [(row, label, w * size / sum(sizes)) for row, label, w in blank if size > 0]
        return parts

    def score(self, branches, total):
        """(gain, split information) of branches given as class counts."""
        sizes = [sum(branch.values()) for branch in branches]
        before = entropy([sum(branch[label] for branch in branches) for label in self.classes])
        after = sum(size * entropy(list(b.values())) for size, b in zip(sizes, branches, strict=True)) / sum(sizes)
        return sum(sizes) / total * (before - after), entropy([*sizes, total - sum(sizes)])

    def candidate(self, name, examples):
        """(gain, split information, threshold), or None."""
        total, known = weight_of(examples), [e for e in examples if e[0][name] is not None]
        if name in self.categorical:
            branches = [tally(e for e in known if e[0][name] == value) for value in self.values[name]]
            enough = sum(sum(branch.values()) >= self.min_leaf - EPSILON for branch in branches) >= 2
            return (*self.score(branches, total), None) if enough else None
        side = 0.1 * weight_of(known) / len(self.classes)
        side = self.min_leaf if side <= self.min_leaf + EPSILON else min(side, 25)
        known.sort(key=lambda example: example[0][name])
        left, right, tests = Counter(), tally(known), []
        for (row, label, weight), (following, _, _) in zip(known, known[1:], strict=False):
            left[label] += weight
            right[label] -= weight
            if row[name] < following[name] and min(sum(left.values()), sum(right.values())) >= side - EPSILON:
                tests.append((*self.score([left, right], total), row[name], following[name]))
        if not tests:
            return None
        highest = max(test[0] for test in tests)
        gain, information, low, high = next(test for test in tests if test[0] >= highest - EPSILON)
        gain -= math.log2(len(tests)) / total
        threshold = max(value for value in self.values[name] if value <= (low + high) / 2)
        return (gain, information, threshold) if gain > EPSILON else None

    def grow(self, examples):
        node = Node(tally(examples))
        if node.errors < EPSILON or node.weight < 2 * self.min_leaf - EPSILON:
            return node
        candidates = {name: found for name in self.values if (found := self.candidate(name, examples))}
        gains = [gain for name, (gain, _, _) in candidates.items() if name in self.averaged]
        best = 0
        for name, (gain, information, threshold) in candidates.items():
            if gains and gain >= sum(gains) / len(gains) - 1e-3 and gain / information > best + EPSILON:
                best, node.column, node.threshold = gain / information, name, threshold
        if node.column is not None:
            node.children = [self.grow(part) for part in self.divide(node, examples)]
        return node

    def collapse(self, node):
        if sum(leaf.errors for leaf in node.leaves()) >= node.errors - 1e-3:
            node.children = []
        for child in node.children:
            self.collapse(child)

    def extra(self, n, e):
        if e < 1:
            none = n * (1 - self.confidence ** (1 / n))
            return none + e * (self.extra(n, 1) - none)
        if e + 0.5 >= n:
            return max(n - e, 0)
        z, f = NormalDist().inv_cdf(1 - self.confidence), (e + 0.5) / n
        return n * (f + z * z / (2 * n) + z * math.sqrt(f / n - f * f / n + z * z / (4 * n * n))) / (1 + z * z / n) - e

    def estimate(self, leaf):
        return leaf.errors + self.extra(leaf.weight, leaf.errors) if leaf.weight else 0

    def estimate_with(self, node, examples):
        if not node.children:
            return self.estimate(Node(tally(examples)))
        return sum(map(self.estimate_with, node.children, self.divide(node, examples)))

    def recount(self, node, examples):
        node.counts = tally(examples)
        for child, part in zip(node.children, self.divide(node, examples) if node.children else [], strict=True):
            self.recount(child, part)

    def prune(self, node, examples):
        if not node.children:
            return
        for child, part in zip(node.children, self.divide(node, examples), strict=True):
            self.prune(child, part)
        most = max(child.weight for child in node.children)
        heaviest = [child for child in node.children if child.weight >= most - EPSILON][-1]
        as_subtree = sum(map(self.estimate, node.leaves()))
        as_branch = self.estimate_with(heaviest, examples) if self.raising else math.inf
        if self.estimate(node) <= min(as_subtree, as_branch) + 0.1 + EPSILON:
            node.children = []
        elif as_branch <= as_subtree + 0.1 + EPSILON:
            node.column, node.threshold, node.children = heaviest.column, heaviest.threshold, heaviest.children
            self.recount(node, examples)
            self.prune(node, examples)

    def probabilities(self, row, node=None):
        node = node or self.root
        branch = self.branch(node, row[node.column]) if node.children else None
        if node.children and branch is None:
            mix = [
                (child.weight / node.weight, self.probabilities(row, child)) for child in node.children if child.weight
            ]
            return [sum(share * p[i] for share, p in mix) for i in range(len(self.classes))]
        if node.children and node.children[branch].weight:
            return self.probabilities(row, node.children[branch])
        return [node.counts[label] / node.weight for label in self.classes]
