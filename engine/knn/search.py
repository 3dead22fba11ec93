"""The search: blocks of queries pass over tiles of training rows, so the full distance matrix never exists."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Array, Progress, map_threads, run_starts, slices
from engine.knn.screens import Block, GapScreen, ProductScreen, make_screen
from engine.knn.space import Space

_TILE_ROWS = 4096
_BLOCK_QUERIES = 256
_GROUP_ROWS = 32
_BOX_ROWS = 128
_BOX_QUERIES = 128
_PENDING_PAIRS = 1 << 18
_EXACT_CELLS = 1 << 16
_LARGEST_SCORE = np.finfo(np.float32).max


def nearest(
    space: Space, points: Array, queries: Array, k: int, progress: Progress | None = None
) -> tuple[Array, Array]:
    """The k nearest of `points` to each query: (distances, rows), nearest first and the earlier row of equals."""
    distances, rows = np.empty((len(queries), k)), np.empty((len(queries), k), np.intp)
    if not len(queries):
        return distances, rows
    space.check_size(queries)
    screen = make_screen(space, points, queries)
    # Boxes help once both rows and queries are dense enough to be halved along every axis.
    boxed = (
        0 < screen.n_axes < np.log2(min(len(points) / _TILE_ROWS * 4, len(queries) / _BOX_QUERIES * 4))
        and len(points) > 2 * _TILE_ROWS
    )
    tiles = (_Boxes if boxed else _Tiles)(screen, points, _without_surplus_copies(points, k))
    if boxed:
        order = spatial_order(screen.coordinates(queries, screen.complete), _BOX_QUERIES)
        blocks = [block[block >= 0] for block in order]
    else:
        # BLAS repacks the training rows for each block, which matters when they are wide.
        size = _BLOCK_QUERIES * (4 if screen.width > 128 and not screen.threaded else 1)
        blocks = [np.arange(part.start, part.stop) for part in slices(len(queries), size)]

    def search(block: Array) -> None:
        distances[block], rows[block] = _Scan(screen, points, queries.take(block, axis=0), k).over(tiles)

    for part in slices(len(blocks), 32 if progress else len(blocks)):
        map_threads(search, blocks[part], threaded=screen.threaded and not boxed)
        if progress:
            progress(part.stop, len(blocks))
    return distances, rows


def _without_surplus_copies(points: Array, k: int) -> Array:
    """The rows worth searching: of identical rows, only the first k can be anyone's neighbours."""
    if len(points) <= _TILE_ROWS:
        return np.arange(len(points))
    prints = np.nan_to_num(np.einsum("ij,j->i", points, np.log(np.arange(points.shape[1]) + np.pi)))
    ordered = np.sort(prints)
    if not (ordered[k:] == ordered[:-k]).any():
        return np.arange(len(points))
    order = np.argsort(prints, kind="stable")
    first = np.maximum.accumulate(run_starts(ordered) * np.arange(len(order)))
    late = np.flatnonzero(np.arange(len(order)) - first >= k)
    keep = np.ones(len(points), bool)
    # Equal prints prove nothing, so a row goes only if it and the first k of its run are truly equal.
    for part in slices(len(late), _EXACT_CELLS // points.shape[1]):
        runs, run = np.unique(first[late[part]], return_inverse=True)
        leaders = points[order[runs[:, None] + np.arange(k)]].view(np.int64)
        uniform = (leaders == leaders[:, :1]).all(axis=(1, 2))
        same = (points[order[late[part]]].view(np.int64) == leaders[run, 0]).all(axis=1)
        keep[order[late[part]]] = ~(uniform[run] & same)
    return np.flatnonzero(keep)


def spatial_order(coordinates: Array, size: int) -> Array:
    """Halve the rows along their widest axis until each box has at most `size`: (boxes, rows), padded with -1."""
    n = len(coordinates)
    depth = max(int(np.ceil(np.log2(n / size))), 0)
    order = np.arange(-(-n // (1 << depth)) << depth)[None]
    # The padding repeats real rows, so that it stretches no box.
    axes = np.ascontiguousarray(coordinates.take(order[0] % n, axis=0).T, dtype=np.float32)
    for _ in range(depth):
        sample = axes.take(order[:, :: max(1, order.shape[1] // 32)], axis=1)
        widest = (sample.max(axis=2) - sample.min(axis=2)).argmax(axis=0)
        halves = np.argpartition(axes.take(order + widest[:, None] * axes.shape[1]), order.shape[1] // 2, axis=1)
        halves += np.arange(0, order.size, order.shape[1])[:, None]
        order = order.take(halves).reshape(2 * len(order), -1)
    return np.where(order < n, order, -1)


class _Tiles:
    """The training rows' features, padded to whole groups. `rows` is -1 in the padding."""

    def __init__(self, screen: ProductScreen | GapScreen, points: Array, rows: Array) -> None:
        self.rows = np.r_[rows, np.full(-len(rows) % _GROUP_ROWS, -1)]
        self.features = screen.training_features(points, self.rows)

    def offer(self, scan: "_Scan") -> Iterator[tuple[Array, Array]]:
        """The (rows, features) of each tile that the scan has to look at."""
        for start in range(0, len(self.rows), _TILE_ROWS):
            yield self.rows[start : start + _TILE_ROWS], self.features[start : start + _TILE_ROWS]


class _Boxes:
    """With few axes, training rows are sorted into small boxes, and those too far from every query are skipped."""

    def __init__(self, screen: ProductScreen | GapScreen, points: Array, rows: Array) -> None:
        order = spatial_order(screen.coordinates(points.take(rows, axis=0), screen.complete), _BOX_ROWS)
        order = np.pad(order, ((0, 0), (0, -order.shape[1] % 8)), constant_values=-1)
        self.rows = np.where(order >= 0, rows[order], -1)
        filled = np.where(order >= 0, self.rows, self.rows.max(axis=1, keepdims=True))
        self.features = screen.training_features(points, filled.ravel()).reshape(*order.shape, -1)
        axes = np.ascontiguousarray(self.features[:, :, : screen.n_axes].transpose(2, 0, 1))
        self.low, self.high = axes.min(axis=2), axes.max(axis=2)

    def offer(self, scan: "_Scan") -> Iterator[tuple[Array, Array]]:
        screen, queries = scan.screen, scan.screen.axes(scan.block)
        floors = screen.floor(
            np.maximum(np.maximum(self.low - queries.max(axis=1)[:, None], 0), queries.min(axis=1)[:, None] - self.high)
        )
        centre = queries.mean(axis=1)[:, None]
        waiting = np.argsort(screen.floor(np.maximum(np.maximum(self.low - centre, centre - self.high), 0)))
        step, checks = _TILE_ROWS // self.rows.shape[1], 0
        while len(waiting):
            boxes, waiting = waiting[:step], waiting[step:]
            yield self.rows[boxes].ravel(), self.features[boxes].reshape(-1, screen.width)
            checks += 1
            waiting = waiting[floors[waiting] <= scan.cutoff.max()]
            if len(waiting) and checks in (1, 4, 16):
                low, high = self.low[:, waiting, None], self.high[:, waiting, None]
                gaps = np.maximum(np.maximum(low - queries[:, None], queries[:, None] - high), 0)
                waiting = waiting[(screen.floor(gaps) <= scan.cutoff).any(axis=1)]


class _Scan:
    """One block of queries on its way over the tiles.

    Only the least score of each group of rows is looked at first. The k least of those, from different
    rows, give a cutoff, and few groups hold anything below it.
    """

    def __init__(self, screen: ProductScreen | GapScreen, points: Array, queries: Array, k: int) -> None:
        self.screen, self.points, self.queries, self.k = screen, points, queries, k
        self.block: Block = screen.block(queries)
        self.least = np.full((len(queries), k), np.inf, np.float32)
        self.cutoff = np.full(len(queries), _LARGEST_SCORE)
        self.pending: list[tuple[Array, Array, Array]] = []

    def over(self, tiles: _Tiles | _Boxes) -> tuple[Array, Array]:
        buffer = np.empty((_TILE_ROWS, len(self.queries)), np.float32)
        for number, (rows, features) in enumerate(tiles.offer(self), 1):
            scores = buffer[: len(rows)]
            self.screen.scores(features, self.block, scores)
            scores[(rows < 0).nonzero()[0]] = np.inf
            self._collect(rows, scores, tighten=number & (number - 1) == 0)
            if sum(len(pair[0]) for pair in self.pending) > _PENDING_PAIRS + self.least.size:
                found = self._settle()[1]
                queries, _ = np.nonzero(found >= 0)
                self.pending = [(queries, found[found >= 0], np.full(len(queries), -np.inf, np.float32))]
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
        hits = (minima <= self.cutoff).ravel().nonzero()[0]
        group, query = np.divmod(hits, len(self.queries))
        members = groups.take(hits, axis=1, mode="clip")
        near = (members <= self.cutoff.take(query)).ravel().nonzero()[0]
        member, hit = np.divmod(near, len(hits) or 1)
        self.pending.append((query.take(hit), rows.take(member * len(minima) + group.take(hit)), members.take(near)))

    def _tighten(self, kth_score: Array) -> None:
        cutoff = np.minimum(self.screen.cutoff(kth_score, self.block), self.cutoff)
        self.cutoff = cutoff.astype(np.float32)

    def _settle(self) -> tuple[Array, Array]:
        """Measure the candidates exactly, and keep each query's k nearest; -1 where it has fewer so far."""
        query, row, score = map(np.concatenate, zip(*self.pending, strict=True))
        order = np.argsort(query << 32 | row)
        query, row, score = query.take(order), row.take(order), score.take(order)
        slot = np.arange(len(query)) - query.searchsorted(np.arange(len(self.queries))).take(query)
        shape = len(self.queries), max(int(slot.max(initial=0)) + 1, self.k)
        cell = query * shape[1] + slot

        def spread(values: Array, cells: Array, fill: float) -> Array:
            table = np.full(shape, fill, values.dtype)
            table.ravel()[cells] = values
            return table

        if np.isfinite(score).all():
            self._tighten(np.sort(spread(score, cell, np.inf), axis=1)[:, self.k - 1])
        near = (score <= self.cutoff.take(query)).nonzero()[0]
        exact = np.sqrt(score[near].clip(0), dtype=np.float64)
        for part in (
            []
            if self.screen.exact and np.isfinite(score).all()
            else slices(len(near), _EXACT_CELLS // self.points.shape[1])
        ):
            pairs = self.queries.take(query[near[part]], axis=0), self.points.take(row[near[part]], axis=0)
            exact[part] = self.screen.space.distances(*pairs)
        distances = spread(exact, cell[near], np.inf)
        best = np.argsort(distances, axis=1, kind="stable")[:, : self.k] + np.arange(shape[0])[:, None] * shape[1]
        return distances.take(best), spread(row[near], cell[near], -1).take(best)
