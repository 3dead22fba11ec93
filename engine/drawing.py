"""Turn pen strokes into an image with the size, stroke and slant of the training images.

Distances between pixels punish a digit that leans or is proportioned unlike the training writers'. So the drawing is
rendered in many poses, the training images whose edges run most like its own are found, and the pose nearest to
those is kept. No label is used, and all the ink comes from the strokes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array

_CANVAS = 32
_POSES = 600
_FITTING_POSES = 30
_LOOKALIKES = 2
_POINTS_PER_HEIGHT = 30
_MOST_POINTS = 300
# Edges are found on a square of this side, and added up by direction in CELLS × CELLS regions.
_EDGE_SIDE, _CELLS, _DIRECTIONS = 16, 5, 8
_TINY = 1e-6


def strokes_to_image(strokes: Sequence[Sequence[Sequence[float]]], images: Array) -> Array:
    """`strokes` are lists of (x, y) in any unit, y downward; `images` is (n, side, side). Returns (side, side)."""
    darkest = images.max()
    if darkest <= 0 or not any(map(len, strokes)):
        return np.zeros(images.shape[1:])
    examples = (images.clip(0) / darkest).astype(np.float32)
    poses = _poses(_trace(strokes), _Style.of(examples), images.shape[1])
    # Among so many poses one fits a wrong image by luck, so an image is judged by several.
    likeness = np.sort(_edges(poses) @ _edges(examples).T, axis=0)[-_FITTING_POSES:].mean(axis=0)
    lookalikes = examples[np.argsort(likeness)[-_LOOKALIKES:]].mean(axis=0)
    return poses[((poses - lookalikes) ** 2).sum(axis=(1, 2)).argmin()].astype(float) * darkest


@dataclass(frozen=True)
class _Style:
    """How the training images are written, in shares of their side. `pen` is half a stroke's breadth."""

    top: float
    height: float
    middle: float
    greatest_width: float
    pen: float

    @classmethod
    def of(cls, images: Array) -> "_Style":
        side, images = images.shape[1], images[images.any(axis=(1, 2))]
        rows, columns = images.max(axis=2), images.max(axis=1)
        # A stroke's area over its outline is half its breadth, to which coarse pixels add some blur.
        blurred = images.sum() / np.hypot(*_slopes(images)).sum()
        return cls(
            top=float(np.median((rows > 0).argmax(axis=1))) / side,
            height=float(np.median((rows > 0).sum(axis=1))) / side,
            middle=float(np.average(np.arange(side) + 0.5, weights=images.sum(axis=(0, 1)))) / side,
            greatest_width=float(np.quantile(columns.sum(axis=1), 0.95)) / side,
            pen=float(np.sqrt(max(blurred**2 - 0.42, 0.1))) / side,
        )


def _trace(strokes: Sequence[Sequence[Sequence[float]]]) -> Array:
    """Evenly spaced points along the strokes, (2, points), around their mean and in units of the drawing's height."""
    lines = [np.asarray(stroke, dtype=float).reshape(-1, 2) for stroke in strokes if len(stroke)]
    width, height = np.ptp(np.concatenate(lines), axis=0)
    unit = max(height, width / 2) or 1.0
    travelled = [np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()] for line in lines]
    gap = max(unit / _POINTS_PER_HEIGHT, sum(way[-1] for way in travelled) / _MOST_POINTS)
    parts = []
    for line, way in zip(lines, travelled, strict=True):
        stops = np.linspace(0, way[-1], round(way[-1] / gap) + 1)
        parts.append([np.interp(stops, way, coordinate) for coordinate in line.T])
    points = np.concatenate(parts, axis=1)
    return (points - points.mean(axis=1, keepdims=True)) / unit


def _poses(points: Array, style: _Style, side: int) -> Array:
    """The drawing as many hands might have written it: (poses, side, side). The same poses are tried every time."""
    rng = np.random.default_rng(0)

    def between(low: float, high: float) -> Array:
        return rng.uniform(low, high, (_POSES, 1))

    x, y = points
    upright = x - y * np.clip(x @ y / (y @ y + _TINY), -1, 1)
    x, y = upright - between(-0.4, 0.4) * y, y - between(-0.1, 0.35) * upright
    width, height = np.ptp(x, axis=1, keepdims=True), np.ptp(y, axis=1, keepdims=True)
    across, down = _bent(x, between(-0.45, 0.25)), _bent(y, between(-0.1, 0.7))

    pen_y = style.pen * between(0.9, 1.1)
    # Scanned digits are stretched to a common width, which broadens the stroke of a narrow one.
    pen_x = pen_y * (1 + between(0, 1) * np.clip(0.45 / (np.ptp(upright) + _TINY) - 0.5, 0, 1.2))
    tallest, widest = style.height - 2 * pen_y, style.greatest_width * between(0.85, 1.1) - 2 * pen_x
    x = (across - across.mean(axis=1, keepdims=True)) * np.minimum(width * tallest * between(1, 1.55), widest)
    y = (down - 0.5) * tallest * np.minimum(2 * height, 1)
    x, y = x + style.middle + between(-0.025, 0.025), y + style.top + style.height / 2
    return _inked(x, y, pen_x, pen_y, side)


def _bent(values: Array, bend: Array) -> Array:
    """Each row scaled to run from 0 to 1, with its middle moved by a quarter of `bend`."""
    shares = (values - values.min(axis=1, keepdims=True)) / (np.ptp(values, axis=1, keepdims=True) + _TINY)
    return shares + bend * shares * (1 - shares)


def _inked(x: Array, y: Array, pen_x: Array, pen_y: Array, side: int) -> Array:
    """An oval dab at each of (poses, points), on a fine canvas that is then averaged down to (poses, side, side)."""
    fine = max(round(_CANVAS / side), 1)
    pixels = _centres(side * fine)

    def bell(centres: Array, radius: Array) -> Array:
        offsets = (centres[..., None].astype(np.float32) - pixels) / radius[..., None].astype(np.float32)
        return np.exp(-np.minimum(6 * offsets**2, 30))

    # A bell across times a bell down is an oval, so one product adds up all the dabs.
    covered = bell(y, pen_y).transpose(0, 2, 1) @ bell(x, pen_x) > 0.005
    average = np.eye(side, dtype=np.float32).repeat(fine, axis=1) / fine
    return average @ covered.astype(np.float32) @ average.T


def _edges(images: Array) -> Array:
    """How much edge faces each way in each region: (n, directions × cells²), each row of length 1."""
    smooth = _blur(_EDGE_SIDE, images.shape[1], max(0.027, 0.5 / images.shape[1]))
    down, across = _slopes(smooth @ images @ smooth.T)
    strength, pool = np.hypot(down, across), _blur(_CELLS, down.shape[1], 0.36 / _CELLS)
    angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False, dtype=np.float32)
    facing = (np.maximum(across * np.cos(angle) + down * np.sin(angle) - 0.7 * strength, 0) for angle in angles)
    amounts = np.sqrt(np.stack([pool @ edge @ pool.T for edge in facing], axis=1)).reshape(len(images), -1)
    return amounts / (np.linalg.norm(amounts, axis=1, keepdims=True) + _TINY)


def _slopes(images: Array) -> tuple[Array, ...]:
    """The change of ink (down, across), with blank paper around each image."""
    return np.gradient(np.pad(images, ((0, 0), (1, 1), (1, 1))), axis=(1, 2))


def _blur(to: int, side: int, spread: float) -> Array:
    """Gaussian weights, (to, side), that resample a line of pixels. `spread` is a share of the line."""
    return np.exp(-np.minimum(0.5 * ((_centres(to)[:, None] - _centres(side)) / spread) ** 2, 20))


def _centres(n: int) -> Array:
    return (np.arange(n, dtype=np.float32) + 0.5) / n
