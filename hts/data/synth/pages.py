"""Synthetic pages: articles, forms, statements and screens, flat or bent, and with fine print."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

import cv2
import numpy as np

from hts.arrays import Array
from hts.data import augmentation
from hts.data.labels import NO_PARAGRAPH, ImageLabel
from hts.data.synth import paint
from hts.data.synth.assets import Assets
from hts.data.synth.blocks import code, drop_cap, figure, foreign_prose, heading, prose
from hts.data.synth.column import Column
from hts.data.synth.sheet import Sheet, Warp
from hts.data.synth.tabular_blocks import contents, form, menu, statement, table
from hts.geometry import bezier

# The share of each kind of block in each style of page.
STYLES: dict[str, dict[Callable[[Column], None], float]] = {
    "article": {
        heading: 4,
        prose: 16,
        table: 1.5,
        form: 0.5,
        figure: 2,
        code: 0.7,
        statement: 1,
        contents: 0.8,
        drop_cap: 0.8,
        foreign_prose: 1,
    },
    "form": {heading: 2, prose: 1, table: 3, form: 5, figure: 1, statement: 4, contents: 0.5},
    "screen": {heading: 2, prose: 2, table: 1, form: 1, figure: 1, code: 3, statement: 1, menu: 7},
}


class Pages:
    """Square RGB pictures of `size` pixels, labelled at all four levels, or without `words` at the upper two."""

    def __init__(self, assets: Assets, size: int = 512, words: bool = True) -> None:
        self.assets, self.size, self.words = assets, size, words

    def __call__(self, rng: Random) -> tuple[Array, ImageLabel]:
        [style], type_size = rng.choices(list(STYLES), [5, 3.5, 2]), 9.5 * 3.1 ** (rng.random() ** 1.3)
        sheet = self._typeset(rng, style, type_size)
        ink = sheet.mask.astype(np.float32) / 255
        warp: Warp = np.asarray
        if rng.random() < (0.8 if style == "screen" else 0.12):
            image = paint.coloured(rng, ink)
        else:
            image = self._on_paper(rng, ink, type_size)
            if rng.random() < 0.15:
                image, warp = _bent(rng, image)
        return image, ImageLabel(sheet.labels(warp, self.words))

    def _typeset(self, rng: Random, style: str, size: float) -> Sheet:
        sheet, margin, gutter = Sheet(self.size, self.size), rng.uniform(2, 30), size * rng.uniform(1, 3)
        count = rng.choice([1, 1, 2, 2, 3][: 3 + (size < 20) + (size < 15)])
        width = (self.size - 2 * margin - gutter * (count - 1)) / count
        lefts = (margin + index * (width + gutter) for index in range(count))
        columns = [Column(rng, self.assets, sheet, size, left, margin, width) for left in lefts]
        first, matched = columns[0], rng.random() < 0.8
        for column in columns:
            if matched:  # Rows of prose then line up across the gutter, as a table's do.
                column.font, column.leading, column.language = first.font, first.leading, first.language
            while column.y < self.size - size:
                [block] = rng.choices(list(STYLES[style]), list(STYLES[style].values()))
                block(column)
        return sheet

    def _on_paper(self, rng: Random, ink: Array, size: float) -> Array:
        grey = paint.printed(rng, ink, size)
        if rng.random() < 0.12:  # The other side shows through.
            grey = grey * (1 - rng.uniform(0.05, 0.22) * cv2.GaussianBlur(ink[:, ::-1], (0, 0), 1.2))
        if rng.random() < 0.12:
            grey = grey * (0.65 + self.assets.backgrounds.patch(rng, *grey.shape)[..., 1] * (0.35 / 255))
        if rng.random() < 0.25:
            grey = augmentation.light(rng, grey, rng.uniform(60, 300))
        return cv2.cvtColor(augmentation.to_bytes(grey), cv2.COLOR_GRAY2RGB)


def _bent(rng: Random, image: Array) -> tuple[Array, Warp]:
    """A square page (S, S, 3) as if it were wavy and seen from one side, and where that takes its points."""
    middle, fan = len(image) / 2, rng.uniform(-0.25, 0.25) / len(image)
    depth, wavelength, phase = rng.uniform(4, 20), rng.uniform(130, 260), rng.uniform(0, 2 * np.pi)

    def stretch_and_shift(x: Array) -> tuple[Array, Array]:
        return 1 + fan * (x - middle), depth * np.sin(x / wavelength + phase)

    def warp(points: Array) -> Array:
        stretch, shift = stretch_and_shift(points[..., 0])
        return np.stack([points[..., 0], (points[..., 1] - middle) * stretch + middle + shift], -1)

    x, y = np.meshgrid(*[np.arange(len(image), dtype=np.float32)] * 2)
    stretch, shift = stretch_and_shift(x[:1])
    source = ((y - middle - shift) / stretch + middle).astype(np.float32)
    return cv2.remap(image, x, source, cv2.INTER_LINEAR, borderValue=(rng.randint(0, 255),) * 3), warp


class FinePrint:
    """Pages whose foot is print too small to read, so that a first pass learns to show where such print lies."""

    def __init__(self, assets: Assets, size: int = 512) -> None:
        self._pages = Pages(assets, size, words=False)

    def __call__(self, rng: Random) -> tuple[Array, ImageLabel]:
        (image, label), (other, fine) = self._pages(rng), self._pages(rng)
        if not fine.lines:
            return image, label
        # Shrink the second page until its lines are 3 to 6 pixels high.
        typical = np.median(bezier.size(np.stack([line.curves for line in fine.lines]))[1])
        side = round(len(other) * min(0.55, rng.uniform(2.8, 6) / typical))
        small, top = cv2.resize(other, (side, side), interpolation=cv2.INTER_AREA), len(image) - side

        # Keep the first page's lines above the foot, and ignore those that it cuts.
        lines, cut = [], []
        for line in label.lines:
            outline = bezier.outline(bezier.sample(line.curves, 5))
            if outline[:, 1].max() < top:
                lines.append(line)
            elif outline[:, 1].min() < top:
                cut.append(np.minimum(outline, [np.inf, top]))
        image[top:] = np.median(other[::9, ::9], (0, 1))
        for left in range(0, len(image) - side + 1, side + 8)[:2]:
            image[top:, left : left + side] = small
            lines += [replace(line, curves=line.curves * side / len(other) + (left, top)) for line in fine.lines]
        return image, ImageLabel([replace(line, paragraph=NO_PARAGRAPH) for line in lines], cut)
