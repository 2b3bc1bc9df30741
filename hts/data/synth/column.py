"""A column of a synthetic page, which the functions of `blocks` and `tabular_blocks` fill."""

from random import Random

import cv2

from hts.data.synth.assets import Assets
from hts.data.synth.fonts import EM, Font
from hts.data.synth.ink import Ink, scaled
from hts.data.synth.sheet import Sheet


class Column:
    """A strip of a sheet that is filled from `y` downwards, in type of `size` pixels."""

    def __init__(
        self, rng: Random, assets: Assets, sheet: Sheet, size: float, left: float, y: float, width: float
    ) -> None:
        self.rng, self.assets, self.texts, self.sheet, self.size = rng, assets, assets.texts, sheet, size
        self.left, self.y, self.width = left, y, width
        self.language = self.texts.language(rng)
        self.font = self.pick_font()
        self.leading = size * rng.choice([1.15, rng.uniform(1.15, 1.4), rng.uniform(1.05, 1.7)])

    @property
    def right(self) -> float:
        return self.left + self.width

    def pick_font(self) -> Font:
        shares = {"document": 0.75, "text": 0.24, "dotted": 0.025, "machine": 0.01}
        return self.assets.fonts.pick_for(self.rng, self.language.letters, **shares)

    def prose(self, room: float) -> str:
        """More than enough running text to fill `room` pixels."""
        return self.texts.prose(self.rng, int(room / self.size * 2.6), self.language)

    def ink(self, text: str, room: float, font: Font | None = None, grow: float = 1, space: float = 0.28) -> Ink:
        """The text at `grow` times the column's size, cut to fit `room` pixels."""
        font, scale = font or self.font, self.size * grow / EM
        text = font.adapt(text)
        while len(text) > 1 and (width := font.measure(text, space) * scale) > room + 1:
            text = text[: max(1, int(len(text) * room / width))].strip()
        return scaled(font.render(text, 0, space), scale)

    def write_alone(self, ink: Ink, left: float, baseline: float) -> bool:
        """Write a line that is a paragraph of its own, if it fits on the sheet."""
        self.sheet.new_paragraph()
        return self.sheet.write(ink, left, baseline)

    def rule(self, x0: float, y0: float, x1: float, y1: float) -> None:
        thickness = 1 + int(self.size / 14 * self.rng.random())
        cv2.line(self.sheet.mask, (round(x0), round(y0)), (round(x1), round(y1)), 255, thickness)
