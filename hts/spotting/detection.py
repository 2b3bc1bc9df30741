"""Finding lines: the scales to look at, tiles for large images, and one set of lines from all the passes."""

import itertools
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from hts.arrays import Array
from hts.geometry import bezier
from hts.spotting.engine import Engine
from hts.spotting.proposals import propose
from hts.spotting.scores import clarity, logistic
from hts.spotting.settings import Settings

TILE, OVERLAP, MULTIPLE = 1536, 96, 32
MOST_PIXELS, MOST_ZOOM = 24e6, 2.0  # Limits on a pass.
SMALL_TEXT = 8  # The least length of small text, in line heights, that is worth another pass.
TALL = 60  # Lines higher than this many pixels are found better in a coarser pass.
FINER, COARSER = 1.3, 2.5  # The least step to a finer pass, and the step to a coarser one.
PAPER, STRIP = 0.7, 96  # The least `clarity` of a page, and the height in pixels of a first look at it.
FAR = 0.2  # Where a first pass at less than this scale finds nothing, the text may have been too small to see.


class Lines(NamedTuple):
    """N detected lines, in the image's pixels."""

    curves: Array  # (N, 2, 4, 2).
    chances: Array  # (N, 3): of being a line, of reading from the other end, and of having stacked letters.
    embeddings: Array  # (N, D).
    seen_height: Array  # (N,), in pixels of the pass that found it.

    def take(self, which: Array) -> "Lines":
        return Lines(*(field[which] for field in self))


def detect(engine: Engine, image: Array, settings: Settings) -> Lines:
    """The lines in a uint8 RGB image (H, W, 3). A first pass shows whether finer or coarser ones are needed."""
    height, width = image.shape[:2]
    pixels = height * width
    finest = min(MOST_ZOOM, (MOST_PIXELS / pixels) ** 0.5)
    # The first look grows slowly with the image, and keeps enough of a long strip's short side.
    scale = settings.first_pass / pixels**0.5 * max(1, pixels / 1e6) ** 0.15
    scale = min(max(scale, min(1, 0.6 * settings.first_pass / min(height, width))), 1.25, finest)
    scale = first = _scale_for_print(engine, image, scale, finest, settings)
    passes = [look(engine, image, scale, settings)]
    while len(passes) < 3 and (finer := _finer(passes[-1], scale, finest, settings)):
        scale = finer
        passes.append(look(engine, image, scale, settings))
    if not _is_sure(passes[0]) and len(passes) == 1 and first < FAR:
        passes.append(look(engine, image, min(COARSER * first, finest), settings))
    last, scale = passes[0], first
    while max(height, width) * scale > 3 * MULTIPLE and (not _is_sure(last) or last.seen_height.max() > TALL):
        scale /= COARSER
        passes.append(last := look(engine, image, scale, settings))
        if _is_sure(passes[0]) and not len(last.curves):
            break
    return _merge([lines for lines in passes if len(lines.curves)] or passes[:1], settings)


def _scale_for_print(engine: Engine, image: Array, scale: float, finest: float, settings: Settings) -> float:
    """The scale that a page's small print needs, judged from its busiest strip, which saves most of a pass.

    For any other picture, and for print that is large enough as it is, it is `scale`.
    """
    if FINER * scale > finest or min(image.shape[:2]) * scale < 8 * MULTIPLE:
        return scale
    step = max(1, round(2 / scale))
    sample, rows = np.ascontiguousarray(image[::step, ::step, 1]), round(STRIP / scale / step)
    if clarity(sample) < PAPER:
        return scale
    edges = np.count_nonzero(cv2.absdiff(sample[:, 1:], sample[:, :-1]) > 40, 1)
    top = int(np.convolve(edges, np.ones(rows), "valid").argmax()) * step
    lines = look(engine, image[top : top + int(STRIP / scale)], scale, settings)
    return _finer(lines, scale, finest, settings) or scale


def _finer(lines: Lines, scale: float, finest: float, settings: Settings) -> float | None:
    """The scale that the small text among lines seen at `scale` needs, if that is worth another pass."""
    finer = min(scale * settings.text_height / _small_height(lines), finest)
    return finer if finer >= FINER * scale else None


def _is_sure(lines: Lines) -> bool:
    return bool((lines.chances[:, 0] > 0.75).any())


def _small_height(lines: Lines) -> float:
    """The height at which the smallest third of the text was seen, by length. Specks and a few words do not count."""
    length, height = bezier.size(lines.curves)
    order = np.argsort(lines.seen_height)
    amount = (length / height * lines.chances[:, 0] ** 2)[order].cumsum()
    enough = amount >= max(SMALL_TEXT, amount.max(initial=0) / 3)
    return float(lines.seen_height[order][enough].min(initial=np.inf))


def look(engine: Engine, image: Array, scale: float, settings: Settings) -> Lines:
    """One pass, over the image times `scale`."""
    size = np.maximum(1, np.round(np.multiply(image.shape[1::-1], scale))).astype(int)
    view = resize(image, *size.tolist())
    rim = np.concatenate([view[0], view[-1], view[:, 0], view[:, -1]])
    spare = -size % MULTIPLE + MULTIPLE * (size < 3 * MULTIPLE)
    (left, top), (right, bottom) = (spare // 2).tolist(), (spare - spare // 2).tolist()
    view = cv2.copyMakeBorder(view, top, bottom, left, right, cv2.BORDER_CONSTANT, value=np.median(rim, 0).tolist())
    core, fields, fine, coarse = _dense(engine, view)
    proposals, _ = propose(core[0], fields[0], settings.core)
    if not len(proposals):
        return Lines(proposals, np.empty((0, 3)), np.empty((0, 0)), np.empty(0))
    curves, logits, embeddings = engine.run("queries", fine, coarse, proposals.astype(np.float32))
    in_image = (curves - (left, top)) * (image.shape[1::-1] / size)
    lines = Lines(in_image, logistic(logits), embeddings, bezier.size(curves)[1])
    return lines.take((lines.chances[:, 0] > settings.line) & (lines.seen_height > 2))


def resize(image: Array, width: int, height: int) -> Array:
    """Halve by averaging while that is needed against aliasing; OpenCV's other area ratios are far slower."""
    while image.shape[0] > 1.6 * height and image.shape[1] > 1.6 * width and min(image.shape[:2]) > 1:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


def _dense(engine: Engine, view: Array) -> list[Array]:
    """The dense network's maps. Tiles are joined before any line is proposed, so no line is cut in two."""
    if view.shape[0] * view.shape[1] <= TILE**2:
        return engine.run("dense", view[None])
    maps: list[Array] = []
    step = TILE - 2 * OVERLAP
    for y, x in itertools.product(range(0, view.shape[0], step), range(0, view.shape[1], step)):
        top, left = max(0, y - OVERLAP), max(0, x - OVERLAP)
        tile = np.ascontiguousarray(view[top : y + step + OVERLAP, left : x + step + OVERLAP])
        for index, part in enumerate(map(np.asarray, engine.run("dense", tile[None]))):
            s = len(tile) // part.shape[-2]
            if index == len(maps):
                maps.append(np.empty((*part.shape[:-2], view.shape[0] // s, view.shape[1] // s), part.dtype))
            inner = part[..., (y - top) // s :, (x - left) // s :][..., : step // s, : step // s]
            maps[index][..., y // s : (y + step) // s, x // s : (x + step) // s] = inner
    return maps


def _merge(passes: list[Lines], settings: Settings) -> Lines:
    """Where passes overlap, keep the surer line, allowing for having been seen too small or too large."""
    if len(passes) == 1:
        return passes[0]
    lines = Lines(*map(np.concatenate, zip(*passes, strict=True)))
    origin = np.repeat(np.arange(len(passes)), [len(found.curves) for found in passes])
    suited = np.minimum(lines.seen_height / (1.2 * settings.text_height), 0.8 * TALL / lines.seen_height)
    length, height = bezier.size(lines.curves)
    merit = lines.chances[:, 0] * suited.clip(max=1) * (length / height) ** 0.1
    shapes = shapely.make_valid(shapely.polygons(bezier.outline(bezier.sample(lines.curves, 5))))
    a, b = shapely.STRtree(shapes).query(shapes)
    rival = (origin[a] != origin[b]) & (merit[a] >= merit[b])
    a, b = a[rival], b[rival]
    area = shapely.area(shapes)
    clash = shapely.area(shapely.intersection(shapes[a], shapes[b])) > 0.4 * np.minimum(area[a], area[b])
    kept = np.ones(len(merit), bool)
    for winner, loser in sorted(zip(a[clash], b[clash], strict=True), key=lambda pair: -merit[pair[0]]):
        kept[loser] &= not kept[winner]
    return lines.take(kept)
