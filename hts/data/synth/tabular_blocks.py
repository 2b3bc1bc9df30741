"""Blocks whose cells are each a paragraph. Each function adds one to a column, and moves down past it."""

from random import Random

import cv2
import numpy as np

from hts.data.synth import patterns
from hts.data.synth.column import Column
from hts.data.synth.fonts import EM
from hts.data.synth.ink import scaled


def _thin_or_lone(rng: Random) -> str:
    """In tables, the thinnest characters often stand alone."""
    return rng.choice("1-") if rng.random() < 0.5 else patterns.lone(rng)


def table(column: Column) -> None:
    rng = column.rng
    count = rng.randint(2, max(2, min(7, int(column.width / column.size / 5))))
    edges = np.cumsum([0, *(rng.uniform(0.7, 1.3) for _ in range(count))])
    edges = column.left + column.width * edges / edges[-1]
    ruled, grid, pitch = rng.random() < 0.6, rng.random() < 0.6, column.size * rng.uniform(1.3, 2.4)
    pad = column.size * (0.5 if ruled and grid else 0.9)
    kinds = rng.choices([column.texts.field, patterns.number, _thin_or_lone], [4, 4, 1.5], k=count)
    lengths = [rng.choice([1, 2, 12, 12, 16, 24]) for _ in range(count)]
    aligns = [rng.choice([0, 0, 0.5, 1]) for _ in range(count)]
    for _ in range(rng.randint(2, 7)):
        for x0, x1, kind, align, longest in zip(edges, edges[1:], kinds, aligns, lengths, strict=False):
            if rng.random() < 0.85:
                ink = column.ink(kind(rng)[:longest], x1 - x0 - 2 * pad)
                left = x0 + pad + align * (x1 - x0 - 2 * pad - ink.mask.shape[1])
                column.write_alone(ink, left, column.y + pitch / 2 + 0.3 * column.size)
        for y in (column.y, column.y + pitch) * ruled:
            column.rule(edges[0], y, edges[-1], y)
        for x in list(edges) * (ruled and grid):
            column.rule(x, column.y, x, column.y + pitch)
        column.y += pitch
    column.y += column.leading


def form(column: Column) -> None:
    """Captions, with entries on a line, after a tick box, or far to the right as on a receipt."""
    rng, entry_font = column.rng, column.pick_font()
    for _ in range(rng.randint(2, 6)):
        column.y += column.size * rng.uniform(1.5, 2.8)
        x, right = column.left, column.right
        while right - x > 5 * column.size:
            caption = column.ink(column.texts.field(rng), (right - x) * 0.6)
            column.write_alone(caption, x, column.y)
            x += caption.mask.shape[1] + 0.5 * column.size
            end, style = min(right, x + column.size * rng.uniform(5, 24)), rng.random()
            if style < 0.15:
                corner = np.array([x + 0.3 * column.size, column.y])
                opposite = corner + np.array([0.9, -0.9]) * column.size
                cv2.rectangle(column.sheet.mask, corner.astype(int).tolist(), opposite.astype(int).tolist(), 255)
                x += 3 * column.size
                continue
            if style < 0.65:
                column.rule(x, column.y + 0.15 * column.size, end, column.y + 0.15 * column.size)
            if end - x > 3.5 * column.size and rng.random() < 0.8:
                entry = column.ink(column.texts.field(rng), end - x - 1.5 * column.size, entry_font)
                left = rng.uniform(x + 1.5 * column.size, end - entry.mask.shape[1])
                column.write_alone(entry, left, column.y - column.size * rng.uniform(0, 0.2))
            x = end + 2 * column.size
    column.y += column.leading


def statement(column: Column) -> None:
    """Captions and amounts in rows without rules."""
    rng = column.rng
    cell, pitch = column.size * rng.uniform(4.5, 7), column.size * rng.uniform(1.15, 2.6)
    count = max(1, min(rng.randint(1, 5), int(column.width / cell) - 2))
    forms, room = rng.choices(patterns.CELLS, k=count), column.width - count * cell
    signs = rng.choice([3, 3, 30])  # Some tables hold little but dashes and ticks.
    for _ in range(rng.randint(3, 12) if room > 3 * column.size else 0):
        column.y += pitch
        column.write_alone(column.ink(column.texts.field(rng), room - column.size), column.left, column.y)
        for index, form in enumerate(forms, 1):
            if text := rng.choices([patterns.fill_in(rng, form), rng.choice("----–—+±*x0"), ""], [16, signs, 1])[0]:
                ink = column.ink(text, cell - column.size)
                column.write_alone(ink, column.left + room + index * cell - ink.mask.shape[1], column.y)
    column.y += column.leading


def contents(column: Column) -> None:
    """Titles and page numbers. The leaders between them are not text."""
    rng, size = column.rng, column.size
    step, pitch = size * rng.uniform(0.28, 0.8), size * rng.uniform(1.2, 1.9)
    for _ in range(rng.randint(3, 9)):
        column.y += pitch
        left = column.left + size * rng.choice([0, 0, 1.5])
        title = column.ink(column.prose(size * rng.uniform(2, 10)), 0.65 * (column.right - left))
        number = column.ink(patterns.fill_in(rng, rng.choice(["9", "99", "999", "vii", "9.99"])), 3 * size)
        column.write_alone(title, left, column.y)
        column.write_alone(number, column.right - number.mask.shape[1], column.y)
        last = column.right - number.mask.shape[1] - size * rng.uniform(0.3, 1)
        for x in np.arange(last, left + title.mask.shape[1] + 0.3 * size, -step):
            centre = round(16 * x), round(16 * (column.y - 0.08 * size))  # In sixteenths of a pixel.
            cv2.circle(column.sheet.mask, centre, round(0.7 * size), (255,), -1, cv2.LINE_AA, 4)
    column.y += column.leading


def menu(column: Column) -> None:
    """Rows of labels, buttons and icons. Icons are not text."""
    rng, size = column.rng, column.size
    icons = rng.choice([0, 0.5, 1]) if column.assets.fonts.roles["icons"] else 0
    across, boxed = rng.random() < 0.6, rng.random() < 0.3
    gap, pitch = size * rng.uniform(1.3, 3), size * rng.uniform(1.9, 2.8)
    for _ in range(rng.randint(1, 2 if across else 6)):
        column.y += pitch
        x = column.left
        while column.right - x > 5 * size:
            start = x
            if rng.random() < icons:
                x += _icon(column, x) + size * rng.uniform(0.35, 0.8)
            if rng.random() < 0.85:
                ink = column.ink(column.texts.sign(rng).title(), column.right - x)
                column.write_alone(ink, x, column.y)
                x += ink.mask.shape[1]
            if boxed:
                corners = np.array(
                    [[start - 0.5 * size, column.y - 1.15 * size], [x + 0.5 * size, column.y + 0.5 * size]]
                )
                top_left, bottom_right = corners.astype(int).tolist()
                cv2.rectangle(column.sheet.mask, top_left, bottom_right, (rng.randint(90, 255),))
            x = x + gap if across else column.right
    column.y += column.leading


def _icon(column: Column, x: float) -> int:
    """Draw an icon at `x` on the current row, and give its width."""
    rng, font = column.rng, column.assets.fonts.pick(column.rng, icons=1)
    mask = scaled(font.render(rng.choice(font.foreign_letters)), column.size / EM * rng.uniform(1, 1.6)).mask
    top, left = round(column.y - 0.35 * column.size - len(mask) / 2), round(x)
    place = column.sheet.mask[max(top, 0) : top + len(mask), left : left + mask.shape[1]]
    if place.shape == mask.shape:
        np.maximum(place, mask, out=place)
    return int(mask.shape[1])
