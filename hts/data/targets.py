"""The detector's targets for one training picture."""

import cv2
import numpy as np

from hts.arrays import Array
from hts.data.batches import BACKGROUND, IGNORED, TrueLines
from hts.data.labels import ImageLabel
from hts.geometry import align, bezier
from hts.spotting.detection.proposals import CORE_HEIGHT, CORE_INSET, CORE_STRIDE, FIELD_STRIDE

MIN_LINE_HEIGHT = 3.5  # Lines lower than this many pixels give no loss.
_SEGMENTS, _SHIFT = 8, 4


def _fixed(points: Array, stride: int) -> Array:
    """Pixel coordinates as OpenCV's fixed-point indices into a map of the given stride."""
    return np.round((points / stride - 0.5) * (1 << _SHIFT)).astype(np.int32)


def _band(curves: Array, start: Array, stop: Array, thickness: Array) -> Array:
    """Sides (M, 2, _SEGMENTS + 1, 2) of the middle `thickness` (M,) of each line, from u = `start` to `stop` (M,)."""
    u = np.linspace(start, stop, _SEGMENTS + 1, axis=1)
    rows = (np.broadcast_to(0.5 + side * thickness[:, None], u.shape) for side in (-0.5, 0.5))
    return np.stack([align.to_image(curves, np.stack([u, v], -1)) for v in rows], 1)


def build_targets(label: ImageLabel, transform: Array, size: int, band: float = 0.55) -> tuple[Array, Array, TrueLines]:
    """`SceneBatch`'s core, fields and lines for the square of `size` pixels that `transform` (2, 3) maps to.

    The fields and `owner` cover the middle share `band` of each line's height.
    """

    def moved(points: Array) -> Array:
        return points @ transform[:, :2].T + transform[:, 2]

    whole = moved(np.reshape([line.curves for line in label.lines], (-1, 2, 4, 2)))
    length, height = bezier.size(whole)
    centres = bezier.sample(whole, 129).mean(1)
    inside = ((centres > 0) & (centres < size)).all(2)
    near = ((centres > -height[:, None, None]) & (centres < size + height[:, None, None])).all(2).any(1)
    start, stop = inside.argmax(1) / 128, 1 - inside[:, ::-1].argmax(1) / 128
    usable = (
        inside.any(1) & (height >= MIN_LINE_HEIGHT) & ((stop - start) * length > np.minimum(0.7 * height, 0.9 * length))
    )
    ignored = [*map(moved, label.ignored), *bezier.outline(bezier.sample(whole[near & ~usable], 7))]

    core = np.zeros((size, size), np.uint8)
    unknown = np.zeros((size // CORE_STRIDE,) * 2, np.uint8)
    segment = np.full((size // FIELD_STRIDE,) * 2, -1, np.int32)
    for polygon in ignored:
        cv2.fillPoly(unknown, [_fixed(polygon, CORE_STRIDE)], 1, shift=_SHIFT)
    whole, length, height, start, stop = (x[usable] for x in (whole, length, height, start, stop))
    inset = np.minimum(CORE_INSET * height / length, (0.5 - 0.2 * height / length).clip(0))
    # OpenCV fills boundary pixels too, which would add one to the thickness.
    for polygon in _fixed(bezier.outline(_band(whole, inset, 1 - inset, CORE_HEIGHT - 1 / height)), 1):
        cv2.fillPoly(core, [polygon], 255, shift=_SHIFT)
    strip = _band(whole, start, stop, np.full(len(whole), band))
    quads = np.stack([strip[:, 0, :-1], strip[:, 0, 1:], strip[:, 1, 1:], strip[:, 1, :-1]], 2).reshape(-1, 4, 2)
    for index, quad in enumerate(_fixed(quads, FIELD_STRIDE)):
        cv2.fillConvexPoly(segment, quad, index, shift=_SHIFT)

    top, bottom = (_band(whole, start, stop, np.ones(len(whole))) @ [1, 1j]).transpose(1, 0, 2)
    heading = np.exp(1j * np.angle(np.diff(top + bottom)))
    tall = np.abs((((bottom - top)[:, 1:] + (bottom - top)[:, :-1]) / 2 / heading).imag).clip(2)
    short = np.broadcast_to(np.sqrt(6 * height / length).clip(1, 2.5)[:, None], tall.shape)
    table = np.stack([(heading**2).real, (heading**2).imag, np.log(tall), short * 20 / tall, short], -1)
    fields = np.append(table.reshape(-1, 5), [[0, 0, 0, 0, 1]], 0).astype(np.float32)[segment].transpose(2, 0, 1)
    share = cv2.resize(core, unknown.shape, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    share[(unknown > 0) & (share == 0)] = -1
    owner = np.where(segment >= 0, segment // _SEGMENTS, np.where(unknown[::2, ::2], IGNORED, BACKGROUND))

    lines = [line for line, used in zip(label.lines, usable, strict=True) if used]
    paragraph, stacked, directed = np.reshape([(x.paragraph, x.stacked, x.directed) for x in lines], (-1, 3)).T
    cut = bezier.fit(np.stack([np.stack([z.real, z.imag], -1) for z in (top, bottom)], 1))
    return share, fields, TrueLines(cut, whole, paragraph, stacked, directed, owner)
