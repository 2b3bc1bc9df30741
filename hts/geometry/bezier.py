"""A text line as two cubic Bezier curves.

*Curves* are (..., 2, 4, 2): top then bottom, four control points in reading direction, then x and y.
*Sides* are (..., 2, K, 2): K points along each of the two. Coordinates are pixels with y downwards
and (0, 0) at the outer corner of the first pixel.
"""

from functools import cache

import numpy as np

from hts.arrays import Array

# A row for each of 1, t, t² and t³, then for how far t is below 0 and above 1.
_BERNSTEIN = np.array([[1.0, 0, 0, 0], [-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1], [-3, 3, 0, 0], [0, 0, -3, 3]])


def basis(t: Array) -> Array:
    """Weights (..., 4) of the control points at `t` (...). Outside [0, 1] the curve runs straight on."""
    terms = np.ones((*np.shape(t), 6))
    terms[..., 1] = inside = np.minimum(np.maximum(t, 0), 1)
    terms[..., 2] = square = inside * inside
    terms[..., 3], terms[..., 4], terms[..., 5] = square * inside, np.minimum(t, 0), np.maximum(t - 1, 0)
    return (terms.reshape(-1, 6) @ _BERNSTEIN).reshape(*np.shape(t), 4)


@cache
def even_basis(count: int) -> Array:
    """Weights (count, 4) at evenly spaced parameters from 0 to 1."""
    return basis(np.linspace(0, 1, count))


@cache
def _even_solver(count: int) -> Array:
    return np.linalg.pinv(even_basis(count))


def sample(curves: Array, count: int) -> Array:
    """Sides (..., 2, count, 2) at evenly spaced parameters."""
    return even_basis(count) @ curves


def fit(sides: Array) -> Array:
    """Least-squares curves through sides of four or more points at evenly spaced parameters."""
    return _even_solver(sides.shape[-2]) @ sides


def from_box(box: Array) -> Array:
    """Straight left-to-right curves (2, 4, 2) along the top and bottom of (x0, y0, x1, y1)."""
    x0, y0, x1, y1 = box
    return np.stack(np.meshgrid(np.linspace(x0, x1, 4), [y0, y1]), -1)


def size(curves: Array) -> tuple[Array, Array]:
    """The length (...) of the centre line, and the mean height (...) measured square to it."""
    sides = sample(curves, 9)
    step = np.diff(sides.mean(-3), axis=-2)
    across = sides[..., 1, :, :] - sides[..., 0, :, :]
    across = (across[..., 1:, :] + across[..., :-1, :]) / 2
    length = np.maximum(np.linalg.norm(step, axis=-1).sum(-1), 1e-3)
    area = np.abs(step[..., 0] * across[..., 1] - step[..., 1] * across[..., 0]).sum(-1)
    return length, np.maximum(area / length, 1e-3)


def chord(curves: Array) -> Array:
    """The vector (..., 2) from the middle of the line's first edge to the middle of its last."""
    return (curves[..., 3, :] - curves[..., 0, :]).mean(-2)


def turn(curves: Array) -> Array:
    """The same outline read from its other end: text turned by 180 degrees. Also takes sides."""
    return curves[..., ::-1, ::-1, :]


def scale_height(curves: Array, factor: float) -> Array:
    """Curves or sides with the same centre line and `factor` times the height."""
    centre = curves.mean(-3, keepdims=True)
    return centre + (curves - centre) * factor


def outline(sides: Array) -> Array:
    """The polygon (..., 2K, 2), clockwise from the text's own top left."""
    return np.concatenate([sides[..., 0, :, :], sides[..., 1, ::-1, :]], -2)


def boxes(curves: Array) -> Array:
    """The upright box (..., 4) round each line, as (x0, y0, x1, y1)."""
    sides = sample(curves, 5)
    return np.concatenate([sides.min((-3, -2)), sides.max((-3, -2))], -1)


def around_centre(centre: Array, direction: Array, height: Array) -> Array:
    """Sides from centre points (..., K, 2), unit reading directions (..., K, 2) and heights (..., K)."""
    down = np.stack([-direction[..., 1], direction[..., 0]], -1) * height[..., None] / 2
    return np.stack([centre - down, centre + down], -3)
