"""Synthetic pages: columns of prose, headings, lists, tables, forms and receipts."""

import math
from random import Random

import cv2
import numpy as np

from hts.arrays import Array
from hts.data import damage
from hts.data.labels import ImageLabel
from hts.data.synth import paint
from hts.data.synth.assets import Assets
from hts.data.synth.fonts import EM, Font, Ink
from hts.data.synth.sheet import Sheet, scaled


class Column:
    """Fills a strip of a sheet from the top down, in type of `size` pixels."""

    def __init__(self, rng: Random, assets: Assets, sheet: Sheet, size: float, box: tuple[float, float, float]) -> None:
        self.rng, self.assets, self.sheet, self.size = rng, assets, sheet, size
        self.left, self.y, self.width = box
        self.font = self._pick_font()
        self.leading = size * rng.choice([1.15, rng.uniform(1.15, 1.4), rng.uniform(1.05, 1.7)])

    def _pick_font(self) -> Font:
        return self.assets.fonts.pick(self.rng, document=0.75, text=0.25)

    def _ink(self, text: str, room: float, font: Font | None = None, grow: float = 1, space: float = 0.28) -> Ink:
        """The text, cut to fit `room` pixels."""
        font, scale = font or self.font, self.size * grow / EM
        text = font.adapt(text)
        while len(text) > 1 and (width := font.measure(text, space) * scale) > room + 1:
            text = text[: max(1, int(len(text) * room / width))].strip()
        return scaled(font.render(text, 0, space), scale)

    def _rule(self, x0: float, y0: float, x1: float, y1: float) -> None:
        thickness = 1 + int(self.size / 14 * self.rng.random())
        cv2.line(self.sheet.mask, (round(x0), round(y0)), (round(x1), round(y1)), 255, thickness)

    def heading(self) -> None:
        grow = self.rng.uniform(1, 2.2)
        ink = self._ink(self.assets.texts.field(self.rng), self.width, self._pick_font(), grow)
        self.y += self.size * (grow + 0.3)
        left = self.left + self.rng.choice([0, 0.5]) * (self.width - ink.mask.shape[1])
        self.sheet.new_paragraph()
        if self.sheet.write(ink, left, self.y) and self.rng.random() < 0.25:
            self._rule(left, self.y + 0.2 * self.size, left + ink.mask.shape[1], self.y + 0.2 * self.size)
        self.y += self.size * self.rng.uniform(0.6, 1.2)

    def prose(self) -> None:
        """Paragraphs set off by space or by an indent, or the items of a list."""
        rng = self.rng
        style, justify = rng.choice(["spaced", "spaced", "indented", "list"]), rng.random() < 0.5
        on_grid = rng.random() < 0.7
        measure = self.width if rng.random() < 0.55 else min(self.width, self.size * rng.uniform(7, 16))
        for _ in range(rng.randint(1, 3)):
            self.sheet.new_paragraph()
            if on_grid:
                self.y = self.leading * math.ceil(self.y / self.leading - 0.3)
            count = rng.randint(2 if style == "indented" else 1, 2 if style == "list" else 6)
            for row in range(count):
                inset = self.size * {"indented": 1.8 * (row == 0), "list": 1.0 * (row > 0)}.get(style, 0)
                room = (measure - inset) * (min(1, rng.uniform(0.15, 1.2)) if row == count - 1 else 1)
                words = self.font.adapt(self.assets.texts.prose(rng, int(room / self.size * 2.6))).split()
                words[:0] = [rng.choice(["-", "•", "1.", "(a)"])] * (style == "list" and row == 0)
                ends = np.cumsum([self.font.measure(word + " ", 0.28) for word in words]) * self.size / EM
                kept = max(1, int(np.searchsorted(ends, room)))
                space = 0.28
                if justify and row < count - 1 and kept > 1:
                    space = min(0.9, self.font.space(space) / EM + (room - ends[kept - 1]) / self.size / (kept - 1))
                self.y += self.leading
                self.sheet.write(self._ink(" ".join(words[:kept]), room, space=space), self.left + inset, self.y)
            if style != "indented":
                self.y += self.leading * rng.uniform(0.4, 1.2)
        self.y += self.leading * 0.7

    def table(self) -> None:
        rng = self.rng
        count = rng.randint(2, max(2, min(7, int(self.width / self.size / 5))))
        edges = np.cumsum([0, *(rng.uniform(0.7, 1.3) for _ in range(count))])
        edges = self.left + self.width * edges / edges[-1]
        ruled, grid, pitch = rng.random() < 0.6, rng.random() < 0.6, self.size * rng.uniform(1.3, 2.4)
        pad = self.size * (0.5 if ruled and grid else 0.9)
        texts = self.assets.texts
        kinds = rng.choices([texts.field, texts.pattern, texts.lone], [4, 4, 1], k=count)
        lengths = [rng.choice([1, 2, 12, 12, 16, 24]) for _ in range(count)]
        aligns = [rng.choice([0, 0, 0.5, 1]) for _ in range(count)]
        for _ in range(rng.randint(2, 7)):
            for x0, x1, kind, align, longest in zip(edges, edges[1:], kinds, aligns, lengths, strict=False):
                if rng.random() < 0.85:
                    ink = self._ink(kind(rng)[:longest], x1 - x0 - 2 * pad)
                    self.sheet.new_paragraph()
                    left = x0 + pad + align * (x1 - x0 - 2 * pad - ink.mask.shape[1])
                    self.sheet.write(ink, left, self.y + pitch / 2 + 0.3 * self.size)
            for y in (self.y, self.y + pitch) * ruled:
                self._rule(edges[0], y, edges[-1], y)
            for x in list(edges) * (ruled and grid):
                self._rule(x, self.y, x, self.y + pitch)
            self.y += pitch
        self.y += self.leading

    def form(self) -> None:
        """Captions, with entries on a line, after a tick box, or far to the right as on a receipt."""
        rng, entry_font = self.rng, self._pick_font()
        for _ in range(rng.randint(2, 6)):
            self.y += self.size * rng.uniform(1.5, 2.8)
            x, right = self.left, self.left + self.width
            while right - x > 5 * self.size:
                caption = self._ink(self.assets.texts.field(rng), (right - x) * 0.6)
                self.sheet.new_paragraph()
                self.sheet.write(caption, x, self.y)
                x += caption.mask.shape[1] + 0.5 * self.size
                end, style = min(right, x + self.size * rng.uniform(5, 24)), rng.random()
                if style < 0.15:
                    corner = np.array([x + 0.3 * self.size, self.y])
                    opposite = corner + np.array([0.9, -0.9]) * self.size
                    cv2.rectangle(self.sheet.mask, corner.astype(int).tolist(), opposite.astype(int).tolist(), 255)
                    x += 3 * self.size
                    continue
                if style < 0.65:
                    self._rule(x, self.y + 0.15 * self.size, end, self.y + 0.15 * self.size)
                if end - x > 3.5 * self.size and rng.random() < 0.8:
                    entry = self._ink(self.assets.texts.field(rng), end - x - 1.5 * self.size, entry_font)
                    left = rng.uniform(x + 1.5 * self.size, end - entry.mask.shape[1])
                    self.sheet.new_paragraph()
                    self.sheet.write(entry, left, self.y - self.size * rng.uniform(0, 0.2))
                x = end + 2 * self.size
        self.y += self.leading

    def figure(self) -> None:
        """A picture, a bar code or blank paper: something that is not text."""
        top, left = round(self.y), round(self.left)
        self.y += self.size * self.rng.uniform(2, 6)
        place = self.sheet.mask[top : round(self.y), left : left + round(self.width * self.rng.uniform(0.3, 1))]
        kind = self.rng.random()
        if place.size and kind < 0.5:
            place[:] = damage.to_bytes(self.assets.backgrounds.patch(self.rng, *place.shape)[..., 1])
        elif place.size and kind < 0.7:
            place[:] = 255 * (damage.clouds(self.rng, (1, place.shape[1]), 2) > 0)
        self.y += self.size * 0.5


class Pages:
    """Square RGB pictures of `size` pixels, labelled at all four levels."""

    def __init__(self, assets: Assets, size: int = 512) -> None:
        self.assets, self.size = assets, size

    def __call__(self, rng: Random) -> tuple[Array, ImageLabel]:
        sheet, size = Sheet(self.size, self.size), 10 * 3 ** (rng.random() ** 1.4)
        margin, gutter = rng.uniform(2, 30), size * rng.uniform(1.2, 3)
        count = rng.choice([1, 1, 2, 2, 3][: 3 + (size < 20) + (size < 15)])
        width = (self.size - 2 * margin - gutter * (count - 1)) / count
        shares = rng.choice([[4, 16, 2, 1, 2], [2, 1, 3, 6, 1]])
        matched, columns = rng.random() < 0.8, []
        for index in range(count):
            columns.append(
                column := Column(rng, self.assets, sheet, size, (margin + index * (width + gutter), margin, width))
            )
            if matched:  # Rows of prose then line up across the gutter, as a table's do.
                column.font, column.leading = columns[0].font, columns[0].leading
            while column.y < self.size - size:
                rng.choices([column.heading, column.prose, column.table, column.form, column.figure], shares)[0]()
        grey = paint.printed(rng, sheet.mask.astype(np.float32) / 255, size)
        if rng.random() < 0.25:
            grey = damage.light(rng, grey, rng.uniform(60, 300))
        return cv2.cvtColor(damage.to_bytes(grey), cv2.COLOR_GRAY2RGB), ImageLabel(sheet.labels())
