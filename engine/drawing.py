"""Turn pen strokes into an image that is centred, scaled and inked as the training images are."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Array

_CANVAS = 32


def strokes_to_image(strokes: Sequence[Sequence[Sequence[float]]], images: Array) -> Array:
    """`strokes` are lists of (x, y) in any unit, y downward; `images` is (n, side, side). Returns (side, side).

    The drawing is stretched to the images' usual height and squeezed to their usual greatest width. The pen
    is as broad as it takes to come near their usual amount of ink.
    """
    side, darkest = images.shape[1], images.max()
    fine = _CANVAS // side if _CANVAS % side == 0 else 1
    size = side * fine
    inked = images > darkest / 2
    height, width = (np.median(inked.any(axis=axis).sum(axis=1)) * fine for axis in (2, 1))
    ink = images.mean(axis=0)
    centre = np.array([np.average(np.arange(side) + 0.5, weights=ink.sum(axis=axis)) for axis in (0, 1)]) * fine

    lines = [np.asarray(stroke, dtype=float).reshape(-1, 2) for stroke in strokes if len(stroke)]
    starts = np.concatenate(lines)
    ends = np.concatenate([np.r_[line[1:], line[-1:]] for line in lines])
    low, high = starts.min(axis=0), starts.max(axis=0)
    span = np.maximum(high - low, 1e-9)
    pixels = np.stack(np.meshgrid(np.arange(size), np.arange(size)), axis=-1).reshape(-1, 1, 2) + 0.5

    def render(radius: float) -> Array:
        upright = (height - 2 * radius) / span[1]
        scale = np.array([min(upright, (width - 2 * radius) / span[0]), upright])
        a, b = ((points - (low + high) / 2) * scale + [centre[0], size / 2] for points in (starts, ends))
        along = np.clip(((pixels - a) * (b - a)).sum(axis=2) / np.maximum(((b - a) ** 2).sum(axis=1), 1e-12), 0, 1)
        covered = np.linalg.norm(pixels - a - along[..., None] * (b - a), axis=2).min(axis=1) <= radius
        return covered.reshape(side, fine, side, fine).mean(axis=(1, 3)) * darkest

    radii = np.linspace(0.07, 0.15, 5) * size
    return min(map(render, radii), key=lambda image: abs(image.sum() - ink.sum()))
