"""Multi-scale detection: which scales an image needs, and one set of lines from all the passes."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from hts.arrays import Array
from hts.geometry import bezier
from hts.geometry.images import clarity
from hts.spotting.detection import small_print
from hts.spotting.settings import Settings
from hts.structures import TextLines

MAX_PASS_PIXELS, MAX_SCALE, MAX_FIRST_SCALE = 24e6, 2.0, 1.25
MAX_FINER_PASSES = 2
MIN_FINER_STEP, COARSER_STEP = 1.3, 2.5  # Ratios between the scales of two passes.
MIN_COARSE_SIDE = 96  # In pixels: no pass follows one whose long side is this short.
MIN_SMALL_TEXT_LENGTH = 8  # In line heights: less small text is not worth another pass.
MAX_TEXT_HEIGHT = 60  # In pixels of a pass. Higher lines are found better in a coarser one.
MIN_CONFIDENT_SCORE = 0.75  # A pass without such a line may have been at the wrong scale.
MAX_BLIND_SCALE = 0.2  # Where a first pass below this scale finds nothing, the text may have been too small to see.
MIN_PAPER_CLARITY = 0.7  # Of an image, for it to be taken as a page.
PROBE_HEIGHT, MIN_PROBED_SIDE = 96, 256  # In pixels of the first pass: a strip of a page, and the least page.
MIN_EDGE_STEP = 40  # In grey levels, between neighbouring pixels.
MAX_RIVAL_OVERLAP = 0.4  # Of the smaller of two lines from different passes, for both to be kept.
MIN_LONG_ASPECT, MIN_COVERED_SHARE, MIN_PART_HEIGHT_RATIO = 10, 0.7, 0.7  # For a line that another pass has part of.
# Small print.
MIN_RESOLVED_HEIGHT, MIN_RESOLVED_SCORE = 7.5, 0.7  # In pixels of its pass, for a line to explain the print under it.
MIN_PRINT_HEIGHT = 9  # In pixels of the image: the smallest type that is looked for.
MAX_ROUNDS = 6
# The search ends once so many more samples have held no small print than have held some: in a photo, and on a page.
MAX_EMPTY_SAMPLES, MAX_EMPTY_SAMPLES_ON_PAPER = 1, 12

DetectAt = Callable[[Array, float], TextLines]  # One pass over an image, at a scale.


class Pass(NamedTuple):
    lines: TextLines
    scale: float

    @property
    def heights(self) -> Array:
        """Of the lines (N,), in pixels of this pass."""
        return bezier.size(self.lines.curves)[1] * self.scale

    @property
    def is_confident(self) -> bool:
        return bool((self.lines.scores > MIN_CONFIDENT_SCORE).any())


def detect_at_all_scales(detect_at: DetectAt, image: Array, settings: Settings) -> TextLines:
    """The lines in a uint8 RGB image (H, W, 3). A first pass shows whether finer or coarser ones are needed."""
    height, width = image.shape[:2]
    max_scale = min(MAX_SCALE, (MAX_PASS_PIXELS / (height * width)) ** 0.5)

    def run(scale: float) -> Pass:
        return Pass(detect_at(image, scale), scale)

    # On a page, a strip shows the size of the print, which saves most of a pass that would be too coarse.
    scale = min(_first_scale(height, width, settings), max_scale)
    if MIN_FINER_STEP * scale <= max_scale and (strip := _busiest_strip(image, scale)) is not None:
        scale = _finer_scale(Pass(detect_at(strip, scale), scale), max_scale, settings) or scale
    passes = [first := run(scale)]

    # Go finer while there is small text, or once if the image was shrunk so far that text may have vanished.
    while len(passes) <= MAX_FINER_PASSES and (finer := _finer_scale(passes[-1], max_scale, settings)):
        passes.append(run(finer))
    if len(passes) == 1 and not first.is_confident and first.scale < MAX_BLIND_SCALE:
        passes.append(run(min(COARSER_STEP * first.scale, max_scale)))

    # Go coarser while there is very large text, or none, since a huge word shows only as strokes.
    last = first
    while max(height, width) * last.scale > MIN_COARSE_SIDE and (
        not last.is_confident or last.heights.max() > MAX_TEXT_HEIGHT
    ):
        passes.append(last := run(last.scale / COARSER_STEP))
        if first.is_confident and not len(last.lines):
            break
    passes += _passes_over_small_print(detect_at, image, passes, settings)
    return merge_passes([found for found in passes if len(found.lines)] or [first], settings)


def _first_scale(height: int, width: int, settings: Settings) -> float:
    """The pass grows slowly with the image, and keeps enough of a long strip's short side."""
    pixels = height * width
    by_area = settings.first_pass_side / pixels**0.5 * max(1, pixels / 1e6) ** 0.15
    by_short_side = min(1, 0.6 * settings.first_pass_side / min(height, width))
    return min(max(by_area, by_short_side), MAX_FIRST_SCALE)


def _busiest_strip(image: Array, scale: float) -> Array | None:
    """The rows of a page that hold the most edges, or None for a picture that is small or not a page."""
    if min(image.shape[:2]) * scale < MIN_PROBED_SIDE:
        return None
    step = max(1, round(2 / scale))
    sample = np.ascontiguousarray(image[::step, ::step, 1])
    if clarity(sample) < MIN_PAPER_CLARITY:
        return None
    edges = np.count_nonzero(cv2.absdiff(sample[:, 1:], sample[:, :-1]) > MIN_EDGE_STEP, 1)
    top = int(np.convolve(edges, np.ones(round(PROBE_HEIGHT / scale / step)), "valid").argmax()) * step
    return image[top : top + int(PROBE_HEIGHT / scale)]


def _finer_scale(found: Pass, max_scale: float, settings: Settings) -> float | None:
    """The scale that the smallest third of the text needs, by length, if that is worth another pass."""
    length, height = bezier.size(found.lines.curves)
    order = np.argsort(height)
    amount = (length / height * found.lines.scores**2)[order].cumsum()
    enough = amount >= max(MIN_SMALL_TEXT_LENGTH, amount.max(initial=0) / 3)
    scale = min(settings.target_text_height / float(height[order][enough].min(initial=np.inf)), max_scale)
    return scale if scale >= MIN_FINER_STEP * found.scale else None


def _passes_over_small_print(detect_at: DetectAt, image: Array, passes: list[Pass], settings: Settings) -> list[Pass]:
    """Finer passes over just those regions whose print no line explains."""
    height, width = image.shape[:2]
    finest, coarse = settings.target_text_height / MIN_PRINT_HEIGHT, max(found.scale for found in passes)
    if coarse * MIN_PRINT_HEIGHT >= MIN_RESOLVED_HEIGHT:
        return []

    def run(box: small_print.PixelBox, scale: float) -> Pass:
        x0, y0, x1, y1 = np.clip(box, 0, (width, height) * 2).tolist()
        scale = min(scale, (2 * MAX_PASS_PIXELS / ((x1 - x0) * (y1 - y0))) ** 0.5)
        lines = detect_at(image[y0:y1, x0:x1], scale)
        return Pass(replace(lines, curves=lines.curves + (x0, y0)), scale)

    density = small_print.print_density(image)
    cells, further, latest = density > 0, list[Pass](), passes
    examined = np.full(cells.shape, coarse)  # The finest scale at which each cell has been seen.
    on_paper = clarity(np.ascontiguousarray(image[::16, ::16, 1])) >= MIN_PAPER_CLARITY
    credit = MAX_EMPTY_SAMPLES_ON_PAPER if on_paper else MAX_EMPTY_SAMPLES
    for _ in range(MAX_ROUNDS):
        for found in latest:
            resolved = (found.heights >= MIN_RESOLVED_HEIGHT) & (found.lines.scores > MIN_RESOLVED_SCORE)
            cells &= ~small_print.explained_cells(density, found.lines.curves[resolved])
        latest, regions = [], small_print.regions(cells & (examined * MIN_PRINT_HEIGHT < MIN_RESOLVED_HEIGHT))
        for region in regions:
            # A sample at full resolution shows whether this is text, and at what scale to detect it.
            sample, seen = run(region.sample, 1), examined[small_print.cells_of(region.box)]
            heights = sample.heights[sample.lines.scores > MIN_CONFIDENT_SCORE]
            scale = min(settings.target_text_height / float(np.quantile(heights, 0.3)), finest) if len(heights) else 0
            if scale >= MIN_FINER_STEP * seen.min():
                latest.append(_less_cut_lines(run(region.box, scale), region.box, (width, height)))
                seen[:], credit = np.maximum(seen, latest[-1].scale), credit + 1
            else:
                examined[small_print.cells_of(region.sample)], credit = np.inf, credit - 1
            if not credit:
                break
        further += latest
        if not (regions and credit):
            break
    return further


def _less_cut_lines(found: Pass, box: small_print.PixelBox, size: tuple[int, int]) -> Pass:
    """Without the lines that reach an edge of the pass's box, other than the image's own: those are not whole."""
    edges, boxes, slack = (
        np.array(box),
        bezier.boxes(found.lines.curves),
        bezier.size(found.lines.curves)[1][:, None] / 2,
    )
    before = (boxes[:, :2] < edges[:2] + slack) & (edges[:2] > 0)
    after = (boxes[:, 2:] > edges[2:] - slack) & (edges[2:] < size)
    return Pass(found.lines[~(before | after).any(1)], found.scale)


def merge_passes(passes: list[Pass], settings: Settings) -> TextLines:
    """Non-maximum suppression between passes, but never within one."""
    if len(passes) == 1:
        return passes[0].lines
    lines = TextLines.concatenate([found.lines for found in passes])
    origin = np.repeat(np.arange(len(passes)), [len(found.lines) for found in passes])

    # Rank by score, less for having been seen too small or too large, and a little more for being long.
    seen = np.concatenate([found.heights for found in passes])
    suitability = np.minimum(seen / (1.2 * settings.target_text_height), 0.8 * MAX_TEXT_HEIGHT / seen).clip(max=1)
    length, height = bezier.size(lines.curves)
    rank = lines.scores * suitability * (length / height) ** 0.1

    # Find the pairs from different passes that overlap.
    shapes = shapely.make_valid(shapely.polygons(bezier.outline(bezier.sample(lines.curves, 5))))
    a, b = shapely.STRtree(shapes).query(shapes)
    a, b, area = a[origin[a] < origin[b]], b[origin[a] < origin[b]], shapely.area(shapes)
    shared = shapely.area(shapely.intersection(shapes[a], shapes[b]))
    clash = shared > MAX_RIVAL_OVERLAP * np.minimum(area[a], area[b])
    a, b, shared = np.r_[a[clash], b[clash]], np.r_[b[clash], a[clash]], np.tile(shared[clash], 2)

    # A long, sure line outranks a pass that found only part of it, or the rest would be lost.
    covered = np.zeros((len(lines), len(passes)))
    np.add.at(covered, (b, origin[a]), shared / area[b])
    is_sure = (lines.scores > MIN_CONFIDENT_SCORE) & (seen >= MIN_RESOLVED_HEIGHT)
    is_whole = is_sure & (length > MIN_LONG_ASPECT * height)
    is_part = (covered[b, origin[a]] < MIN_COVERED_SHARE) & (height[a] > MIN_PART_HEIGHT_RATIO * height[b])
    np.minimum.at(rank, a[is_part & is_whole[b]], 0.99 * rank[b[is_part & is_whole[b]]])
    a, b = a[rank[a] >= rank[b]], b[rank[a] >= rank[b]]

    # From the best line down, each survivor suppresses its rivals.
    kept = np.ones(len(lines), bool)
    for winner, loser in sorted(zip(a, b, strict=True), key=lambda pair: -rank[pair[0]]):
        kept[loser] &= not kept[winner]
    return lines[kept]
