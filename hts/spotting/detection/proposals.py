"""From the detector's dense fields to a first pair of curves for each line.

The fields are the probability of being in a line's *core*, at stride 2, and at stride 4 the text's axis, as the
cosine and sine of twice its angle so that it has no sign, and the log of the line's height in pixels.
"""

import itertools

import cv2
import numpy as np

from hts.arrays import Array
from hts.geometry import bezier

CORE_STRIDE, FIELD_STRIDE = 2, 4
CORE_HEIGHT, CORE_INSET = 0.4, 0.3  # In line heights: a core's thickness, and how far short of each end it stops.
_STATIONS = np.linspace(-1, 1, 8)
MAX_CURVED_AGREEMENT = 0.9  # Below this agreement of its pixels' axes, a core may follow a circle better than a cubic.
MIN_CURVED_CELLS = 20  # For a circle to be tried.
MIN_CORE_PIXELS, MIN_CORE_AREA = 8, 0.03  # The second is in squared line heights. Smaller cores are specks.
MAX_TAPER = 0.7  # The log of how much higher a line's end may be than its middle.
MAX_ARC_ERROR_RATIO = 1.1  # An arc is taken unless its squared error is this many times the cubic's.
MAX_ARC_ANGLE = 1.25 * np.pi  # A longer arc is cut in two, since a cubic cannot follow it.


def propose(core: Array, fields: Array, threshold: float) -> tuple[Array, Array]:
    """One proposal for each connected core, from `core` (H/2, W/2) and `fields` (3, H/4, W/4).

    Returns curves (N, 2, 4, 2) in pixels, running left to right, and each core's mean probability (N,).
    """
    # Label the connected cores, and sort their cells by core, so that `reduceat` sums over each core at once.
    mask = core > threshold
    count, components = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    if count == 1:
        return np.empty((0, 2, 4, 2)), np.empty(0)
    flat = np.flatnonzero(mask)
    flat = flat[np.argsort(components.ravel()[flat], kind="stable")]
    owner: Array = components.ravel()[flat] - 1
    rows, columns = np.divmod(flat, core.shape[1])
    starts = np.searchsorted(owner, np.arange(count - 1))
    weight = core[rows, columns].astype(float)
    total = np.add.reduceat(weight, starts)

    def mean(values: Array) -> Array:
        return np.add.reduceat(values * weight, starts, -1) / total

    # Each core's centre, direction and height are means over its cells, weighted by their probabilities.
    cos, sin, log_height = fields[:, rows // 2, columns // 2]
    axis = (cos + 1j * sin) / np.maximum(np.hypot(cos, sin), 1e-6)
    points = (columns + 0.5 + 1j * (rows + 0.5)) * CORE_STRIDE  # Complex numbers make rotation a product.
    centre, mean_axis, height = mean(points), mean(axis), np.exp(mean(log_height).clip(0, 7))
    direction = np.exp(0.5j * np.angle(mean_axis))

    # Move the cells into their core's own frame, where t runs from -1 to 1 along it.
    local = (points - centre[owner]) / direction[owner]
    low, high = np.minimum.reduceat(local.real, starts), np.maximum.reduceat(local.real, starts)
    middle, half = (low + high) / 2, (high - low + CORE_STRIDE) / 2
    t = (local.real - middle[owner]) / half[owner]

    # Fit the centre line as a cubic in t, both to where the cells lie and to their predicted axes. The axes pull
    # harder on short cores, whose cells say little of their slope, and a ridge keeps those from bending.
    powers = np.cumprod(np.vstack([np.ones_like(t), *[t] * 6]), 0)
    moments, degree = mean(powers).T, np.arange(4)
    pull = (0.6 * height / half) ** 2
    rise = np.tan(np.angle(axis / direction[owner] ** 2).clip(-2.4, 2.4) / 2) * half[owner]
    both = np.add.outer(degree, degree)
    normal = moments[:, both] + pull[:, None, None] * np.outer(degree, degree) * moments[:, (both - 2).clip(0)]
    normal += np.diag([0, 0, 0.05, 0.1]) * pull[:, None, None] + 1e-6 * np.eye(4)
    wanted = mean(powers[:4] * local.imag).T + pull[:, None] * degree * mean(powers[[0, 0, 1, 2]] * rise).T
    across = np.linalg.solve(normal, wanted[..., None])[..., 0]

    # Perspective makes one end higher: regress the log of the height on t.
    taper = mean((t - moments[owner, 1]) * log_height) / (moments[:, 2] - moments[:, 1] ** 2 + 0.05)

    # Sample the centre line, run straight on past the core's ends to the line's, and fit curves round it.
    at = _STATIONS * (1 + CORE_INSET * height / half)[:, None]
    inside = at.clip(-1, 1)
    slope = across[:, 1:2] + inside * (2 * across[:, 2:3] + 3 * inside * across[:, 3:])
    offset = (across[:, None] * inside[..., None] ** np.arange(4)).sum(-1) + slope * (at - inside)
    line = centre[:, None] + direction[:, None] * (middle[:, None] + half[:, None] * at + 1j * offset)
    heading = direction[:, None] * (half[:, None] + 1j * slope)
    curves = _curves(line, heading, height[:, None] * np.exp(taper[:, None].clip(-MAX_TAPER, MAX_TAPER) * inside))

    # Drop specks. Where a core's axes disagree, try arcs of a circle in place of the cubic.
    scores = mean(weight)
    keep = np.add.reduceat(np.ones_like(weight), starts) * CORE_STRIDE**2 > np.maximum(
        MIN_CORE_AREA * height**2, MIN_CORE_PIXELS
    )
    misfit = mean((local.imag - (across[owner].T * powers[:4]).sum(0)) ** 2)
    arcs, arc_scores = [], []
    for index in np.flatnonzero(keep & (np.abs(mean_axis) < MAX_CURVED_AGREEMENT) & (total > MIN_CURVED_CELLS)):
        own = slice(starts[index], np.searchsorted(owner, index + 1))
        if pieces := _arcs(points[own], height[index], misfit[index]):
            keep[index] = False
            arcs += pieces
            arc_scores += [scores[index]] * len(pieces)
    curves = np.concatenate([curves[keep], np.reshape(arcs, (-1, 2, 4, 2))])
    return rightwards(curves), np.concatenate([scores[keep], arc_scores])


def rightwards(curves: Array) -> Array:
    """Curves (N, 2, 4, 2), turned where they ran from right to left."""
    return np.where((bezier.chord(curves)[:, 0] < 0)[:, None, None, None], bezier.turn(curves), curves)


def _curves(line: Array, heading: Array, height: Array) -> Array:
    """Curves from complex centre points and headings (..., K), and heights (..., K)."""
    centre, unit = (np.stack([z.real, z.imag], -1) for z in (line, heading / np.abs(heading)))
    return bezier.fit(bezier.around_centre(centre, unit, height))


def _arcs(points: Array, height: float, misfit: float) -> list[Array]:
    """Curves along a circle through complex `points`, or none if its mean squared error is well above `misfit`."""
    # Fit a circle by linear least squares, and measure angles from the end of the widest gap round it.
    local = points - points.mean()
    terms = np.stack([2 * local.real, 2 * local.imag, np.ones(len(local))], 1)
    x, y, _ = np.linalg.lstsq(terms, np.abs(local) ** 2)[0]
    spokes = local - (x + 1j * y)
    angles = np.sort(np.angle(spokes))
    first = angles[(np.diff(angles, append=angles[0] + 2 * np.pi).argmax() + 1) % len(angles)]
    angle, radius = (np.angle(spokes) - first) % (2 * np.pi), np.abs(spokes)
    profile = np.polynomial.Polynomial.fit(angle, radius, 3)  # Signs are seen at a slant, as ellipses.
    if radius.mean() < height or np.mean((radius - profile(angle)) ** 2) > MAX_ARC_ERROR_RATIO * misfit:
        return []
    inset = min(CORE_INSET * height / radius.mean(), np.pi - angle.max() / 2)
    cuts = np.linspace(-inset, angle.max() + inset, 3 if angle.max() > MAX_ARC_ANGLE else 2)
    pieces = []
    for start, stop in itertools.pairwise(cuts):
        at = np.linspace(start, stop, len(_STATIONS))
        line = points.mean() + x + 1j * y + profile(at.clip(0, angle.max())) * np.exp(1j * (first + at))
        pieces.append(_curves(line, np.gradient(line, edge_order=2), np.full(len(at), height)))
    return pieces
