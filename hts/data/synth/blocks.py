"""Blocks of running text and pictures. Each function adds one to a column, and moves down past it."""

import math

import numpy as np

from hts.data import augmentation
from hts.data.synth import typesetting
from hts.data.synth.column import Column
from hts.data.synth.fonts import EM
from hts.data.synth.ink import scaled


def heading(column: Column) -> None:
    grow = column.rng.uniform(1, 2.2)
    ink = column.ink(column.texts.field(column.rng), column.width, column.pick_font(), grow)
    column.y += column.size * (grow + 0.3)
    left = column.left + column.rng.choice([0, 0.5]) * (column.width - ink.mask.shape[1])
    if column.write_alone(ink, left, column.y) and column.rng.random() < 0.25:
        column.rule(left, column.y + 0.2 * column.size, left + ink.mask.shape[1], column.y + 0.2 * column.size)
    column.y += column.size * column.rng.uniform(0.6, 1.2)


def prose(column: Column) -> None:
    """Paragraphs set off by space or by an indent, or the items of a list."""
    rng = column.rng
    style, justify = rng.choice(["spaced", "spaced", "indented", "list"]), rng.random() < 0.5
    on_grid = rng.random() < 0.7
    measure = column.width if rng.random() < 0.55 else min(column.width, column.size * rng.uniform(7, 16))
    for _ in range(rng.randint(1, 3)):
        column.sheet.new_paragraph()
        if on_grid:
            column.y = column.leading * math.ceil(column.y / column.leading - 0.3)
        count = rng.randint(2 if style == "indented" else 1, 2 if style == "list" else 6)
        for row in range(count):
            inset = column.size * {"indented": 1.8 * (row == 0), "list": 1.0 * (row > 0)}.get(style, 0)
            room = (measure - inset) * (min(1, rng.uniform(0.15, 1.2)) if row == count - 1 else 1)
            words = column.font.adapt(column.prose(room)).split()
            words[:0] = [rng.choice(["-", "•", "1.", "(a)"])] * (style == "list" and row == 0)
            ends = np.cumsum([column.font.measure(word + " ", 0.28) for word in words]) * column.size / EM
            kept = max(1, int(np.searchsorted(ends, room)))
            space = 0.28
            if justify and row < count - 1 and kept > 1:
                space = min(0.9, column.font.space(space) / EM + (room - ends[kept - 1]) / column.size / (kept - 1))
            column.y += column.leading
            column.sheet.write(column.ink(" ".join(words[:kept]), room, space=space), column.left + inset, column.y)
        if style != "indented":
            column.y += column.leading * rng.uniform(0.4, 1.2)
    column.y += column.leading * 0.7


def drop_cap(column: Column) -> None:
    """A paragraph whose first letter is several rows high."""
    rng, rows = column.rng, column.rng.randint(2, 4)
    grow = ((rows - 1) * column.leading / column.size + 0.7) / 0.7  # A capital is about 0.7 em high.
    capital = column.ink(rng.choice("ABCDEFHILMNOPSTTTW"), math.inf, grow=grow)
    inset = capital.mask.shape[1] + column.size * rng.uniform(0.15, 0.5)
    if inset < column.width / 2:
        column.write_alone(capital, column.left, column.y + rows * column.leading)
        for row in range(rows + rng.randint(1, 3)):
            column.y += column.leading
            room = column.width - inset * (row < rows)
            column.sheet.write(column.ink(column.prose(room), room), column.right - room, column.y)
    column.y += column.leading


def code(column: Column) -> None:
    """Indented lines in a monospaced face, parted into paragraphs by blank rows only."""
    rng, font = column.rng, column.assets.fonts.pick(column.rng, mono=1, machine=0.1)
    depth, pitch = 0, column.size * rng.uniform(1.15, 1.5)
    column.sheet.new_paragraph()
    for _ in range(rng.randint(3, 12)):
        depth = max(0, min(3, depth + rng.choice([-1, 0, 0, 0, 1])))
        if (room := column.width - depth * 2.2 * column.size) < 4 * column.size:
            continue
        text = column.texts.source(rng, 60)
        variants = [text, text.upper(), rng.choice("}})]{"), column.texts.machine_readable(rng) * 2]
        column.y += pitch
        column.sheet.write(
            column.ink(rng.choices(variants, [16, 2, 2, 1])[0], room, font), column.right - room, column.y
        )
        if rng.random() < 0.15:
            column.y += pitch
            column.sheet.new_paragraph()
    column.y += column.leading


def foreign_prose(column: Column) -> None:
    """A paragraph in a script that the alphabet lacks. It must be found, so that it can be reported as unread."""
    column.sheet.new_paragraph()
    for _ in range(column.rng.randint(1, 5)):
        words = max(1, int(column.width / column.size / 4.5))
        ink = scaled(typesetting.foreign(column.rng, column.assets.fonts, words), column.size / EM)
        column.y += max(column.leading, 1.15 * len(ink.mask))
        if ink.mask.shape[1] < column.width:
            column.sheet.write(ink, column.left, column.y)
    column.y += column.leading


def figure(column: Column) -> None:
    """A picture, a bar code or blank paper: something that is not text."""
    top, left = round(column.y), round(column.left)
    column.y += column.size * column.rng.uniform(2, 6)
    place = column.sheet.mask[top : round(column.y), left : left + round(column.width * column.rng.uniform(0.3, 1))]
    kind = column.rng.random()
    if place.size and kind < 0.5:
        place[:] = augmentation.to_bytes(column.assets.backgrounds.patch(column.rng, *place.shape)[..., 1])
    elif place.size and kind < 0.7:
        place[:] = 255 * (augmentation.clouds(column.rng, (1, place.shape[1]), 2) > 0)
    column.y += column.size * 0.5
