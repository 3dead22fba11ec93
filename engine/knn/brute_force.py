"""With many columns, every row is scored: each block of queries passes over all tiles of training rows."""

import numpy as np

from engine.arrays import Array, gather, slices
from engine.interruption import checkpoint
from engine.knn.scratch import scratch
from engine.knn.screens import STACK_ROWS, Block, Screen, aligned_slices, make_screen
from engine.knn.selection import first_of_each, k_nearest, measure, rough_order
from engine.knn.space import Extent, Space

_GROUP_ROWS = 32
_PENDING_PAIRS = 1 << 17
_LARGEST_SCORE = np.finfo(np.float32).max


class BruteForce:
    """The features of the training `rows`, padded to whole stacks. `rows` is -1 in the padding."""

    def __init__(self, space: Space, points: Array, rows: Array, queries: Array, extent: Extent, k: int) -> None:
        self.points, self.k = points, k
        self.screen = screen = make_screen(space, points, queries, extent)
        self.rows = np.r_[rows, np.full(-len(rows) % STACK_ROWS, -1)]
        self.features = screen.training_features(points, self.rows)

    def search(self, queries: Array) -> tuple[Array, Array]:
        return _Scan(self.screen, self.points, queries, self.k).over(self)


class _Scan:
    """One block of queries on its way over the tiles.

    Only the least score of each group of rows is looked at first. The k least of those, from different
    rows, give a cutoff, and few groups hold anything below it.
    """

    def __init__(self, screen: Screen, points: Array, queries: Array, k: int) -> None:
        self.screen, self.points, self.queries, self.k = screen, points, queries, k
        self.block: Block = screen.block(queries)
        self.least = np.full((len(queries), k), np.inf, np.float32)
        self.cutoff = np.full(len(queries), _LARGEST_SCORE)
        self.pending: list[tuple[Array, Array, Array]] = []

    def over(self, tiles: BruteForce) -> tuple[Array, Array]:
        parts = aligned_slices(len(tiles.rows), self.screen.tile_rows, STACK_ROWS)
        buffer = scratch(max(part.stop - part.start for part in parts), len(self.queries))
        for number, part in enumerate(parts, 1):
            checkpoint()
            rows, features = tiles.rows[part], tiles.features[part]
            scores = buffer[: len(rows)]
            self.screen.scores(features, self.block, scores)
            scores[(rows < 0).nonzero()[0]] = np.inf
            self._collect(rows, scores, tighten=number & (number - 1) == 0)
        return self._settle()

    def _collect(self, rows: Array, scores: Array, *, tighten: bool) -> None:
        size = _GROUP_ROWS
        while size > 1 and (len(rows) % size or (len(rows) < 4 * self.k * size and not self.pending)):
            size //= 2
        groups = scores.reshape(size, -1)
        minima = groups.min(axis=0).reshape(-1, len(self.queries))
        if tighten:
            self.least = np.sort(np.hstack([self.least, minima.T]).copy("C"), axis=1)[:, : self.k]
            self._tighten(self.least[:, -1])
        all_hits = (minima <= self.cutoff).ravel().nonzero()[0]
        # Where most rows are equally far, as with many categories, nearly every pair is a candidate.
        for part in slices(len(all_hits), _PENDING_PAIRS // size) or [slice(0)]:
            group, query = np.divmod(hits := all_hits[part], len(self.queries))
            members = groups.take(hits, axis=1, mode="clip")
            near = (members <= self.cutoff.take(query)).ravel().nonzero()[0]
            member, hit = np.divmod(near, len(hits) or 1)
            found = rows.take(member * len(minima) + group.take(hit))
            self.pending.append((query.take(hit), found, members.take(near)))
            if sum(len(pair[0]) for pair in self.pending) > _PENDING_PAIRS + self.least.size:
                self._keep_only_nearest()

    def _keep_only_nearest(self) -> None:
        checkpoint()
        distances, rows = self._settle()
        found = rows >= 0
        # An exact score is the squared distance. Any other is forgotten, and its row is measured again.
        scores = np.rint(distances[found] ** 2) if self.screen.exact else np.full(found.sum(), -np.inf)
        self.pending = [(found.nonzero()[0], rows[found], scores.astype(np.float32))]

    def _tighten(self, kth_score: Array) -> None:
        cutoff = np.minimum(self.screen.cutoff(kth_score, self.block), self.cutoff)
        self.cutoff = cutoff.astype(np.float32)

    def _settle(self) -> tuple[Array, Array]:
        """Measure the candidates exactly, and keep each query's k nearest; -1 where it has fewer so far."""
        query, row, score = map(np.concatenate, zip(*self.pending, strict=True))
        if self.screen.exact:
            return k_nearest(query, row, np.sqrt(score, dtype=np.float64), len(self.queries), self.k)
        if len(score) and np.isfinite(score).all():
            places, exists = first_of_each(query, len(self.queries), self.k)
            best = score.take(rough_order(query, score.clip(0))[0].take(places, mode="clip"))
            self._tighten(np.where(exists[:, -1], best.max(axis=1), np.inf))
        near = (score <= gather(self.cutoff, query)).nonzero()[0]
        query, row = gather(query, near), gather(row, near)
        distance = measure(self.screen.space, self.points, self.queries, query, row)
        return k_nearest(query, row, distance, len(self.queries), self.k)
