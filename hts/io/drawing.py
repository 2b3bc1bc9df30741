"""A picture of a result."""

import cmath
import colorsys
import math
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache

from PIL import Image, ImageDraw, ImageFont

from hts.arrays import Array
from hts.errors import ImageError
from hts.io.images import Source, load_again
from hts.page import DRAWN, MARKS, READINGS, Line, Page, Polygon

Colour = tuple[int, int, int]
Font = ImageFont.FreeTypeFont
UNREAD_COLOUR, TABLE_COLOUR, ORDER_COLOUR = (230, 0, 0), (0, 110, 60), (200, 0, 160)
_SYSTEM_FONTS = "DejaVuSans.ttf", "Arial.ttf", "arial.ttf", "LiberationSans-Regular.ttf", "NotoSans-Regular.ttf"
_PLAIN = {"£": "GBP", "€": "EUR", "ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "•": "*"}
_PLAIN |= dict(zip("‘’“”„–—×·", '\'\'"""--x.', strict=True))


@cache
def _system_font() -> str | None:
    for name in _SYSTEM_FONTS:
        with suppress(OSError):
            return str(ImageFont.truetype(name).path)
    return None


@lru_cache(64)
def _font(size: int) -> Font:
    if path := _system_font():
        return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
    return ImageFont.load_default(size)  # type: ignore[return-value]


def _drawable(text: str) -> str:
    """Pillow's built-in font has little beyond ASCII."""
    if _system_font():
        return text
    return "".join(_PLAIN.get(c, c) for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def _colour(index: int, brightness: float = 0.85) -> Colour:
    red, green, blue = (round(255 * x) for x in colorsys.hsv_to_rgb((0.58 + index * 0.382) % 1, 0.95, brightness))
    return red, green, blue


def draw_on_source(page: Page, image: Source | None, levels: Iterable[str], reading: str) -> Image.Image:
    """`Page.draw`."""
    if (image := page.source if image is None else image) is None:
        raise ImageError("a page that was read from memory needs its image to be drawn on")
    return draw_page(page, load_again(image, page.index, (page.width, page.height)).pixels, levels, reading)


def draw_page(page: Page, pixels: Array, levels: Iterable[str] = DRAWN, reading: str = "captions") -> Image.Image:
    """As `Page.draw`, on uint8 RGB (H, W, 3)."""
    shown = {levels} if isinstance(levels, str) else set(levels)
    if not shown <= set(MARKS) or reading not in READINGS:
        raise ValueError(f"levels are among {', '.join(MARKS)}, and reading is one of {', '.join(READINGS)}")
    image = Image.fromarray(pixels)
    draw = ImageDraw.Draw(image, "RGBA")

    def outline(polygon: Polygon, colour: tuple[int, ...], width: int) -> None:
        draw.line([*polygon, polygon[0]], colour, width)

    for index, paragraph in enumerate(page.paragraphs):
        colour = _colour(index)
        if "paragraphs" in shown:
            draw.polygon(paragraph.polygon, (*colour, 45))
        for line in paragraph.lines:
            stroke = max(1, round(min(max(image.size) / 700, _height(line) / 12)))
            for char in line.chars * ("chars" in shown):
                outline(char.polygon, (*colour, 110 if "words" in shown else 255), (stroke + 1) // 2)
            for item in line.words * ("words" in shown) + (line,) * ("lines" in shown or not line.words):
                outline(item.polygon, colour, stroke)
    stroke = max(1, round(max(image.size) / 900))
    for table in page.tables * ("tables" in shown):
        outline(table.polygon, TABLE_COLOUR, 2 * stroke)
        for cell in table.cells:
            outline(cell.polygon, TABLE_COLOUR, stroke)
    if "order" in shown:
        _number_blocks(page, draw, stroke)
    for polygon in page.unread * bool(shown):  # Crossed out, so that they show without colour too.
        half = len(polygon) // 2
        outline(polygon, UNREAD_COLOUR, stroke)
        draw.line([polygon[0], polygon[half], polygon[half - 1], polygon[-1]], (*UNREAD_COLOUR, 140), stroke)
    if reading == "captions":
        _caption_all(page, draw)
    return _with_panel(page, image) if reading == "beside" else image


def _number_blocks(page: Page, draw: ImageDraw.ImageDraw, stroke: int) -> None:
    """A numbered disc before the start of each paragraph and table, and a path through them."""
    radius = 7 * stroke + 2
    starts = [(max(radius, block.polygon[0][0] - radius), block.polygon[0][1]) for block in page.blocks]
    draw.line(starts, (*ORDER_COLOUR, 150), stroke)
    for number, (x, y) in enumerate(starts, 1):
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), ORDER_COLOUR)
        draw.text((x, y), str(number), "white", _font(round(1.2 * radius)), "mm")


def _height(line: Line) -> float:
    return min(math.dist(line.polygon[0], line.polygon[-1]), math.dist(line.polygon[0], line.polygon[1]) * 4)


def _caption_all(page: Page, draw: ImageDraw.ImageDraw) -> None:
    taken = Image.new("1", (page.width, page.height))
    for line in page.lines:
        ImageDraw.Draw(taken).polygon(line.polygon, 1)
    for index, paragraph in enumerate(page.paragraphs):
        for line in (line for line in paragraph.lines if line.words):
            _caption(draw, taken, line, _colour(index, 0.57))


def _caption(draw: ImageDraw.ImageDraw, taken: Image.Image, line: Line, colour: Colour) -> None:
    """Write the reading above or below the line, at the first size that hides nothing marked in `taken`."""
    xs, ys = zip(*line.polygon, strict=True)
    largest, text = min(0.6 * _height(line), max(taken.size) / 50), _drawable(line.text)
    for size in (max(8, round(largest * share)) for share in (1, 0.6)):
        font = _font(size)
        width, height = round(font.getlength(text)) + 4, round(1.2 * size)
        x = round(max(0, min((min(xs) + max(xs) - width) / 2, taken.width - width)))
        for y in (round(min(ys)) - height - 2, round(max(ys)) + 3):
            box = x, y, x + width, y + height
            if 0 <= y <= taken.height - height and taken.crop(box).getbbox() is None:
                taken.paste(1, box)
                draw.rectangle(box, (*colour, 235))
                draw.text((x + 2, y + height / 2), text, "white", font, "lm")
                return


def _with_panel(page: Page, image: Image.Image) -> Image.Image:
    """The picture, and to its right a white copy with each word typeset in its place."""
    both = Image.new("RGB", (2 * page.width, page.height), "white")
    for index, paragraph in enumerate(page.paragraphs):
        for line in paragraph.lines:
            for word in line.words:
                points, text = [complex(*point) for point in word.polygon], _drawable(word.text)
                half = len(points) // 2
                along = (points[half - 1] + points[half] - points[0] - points[-1]) / 2
                if line.vertical:
                    along = points[-1] - points[0]
                font = _font(max(6, min(200, round(0.95 * _height(line)))))
                mask = Image.new("L", (round(font.getlength(text)) + 2, round(1.3 * font.size)))
                ImageDraw.Draw(mask).text((1, mask.height / 2), text, 255, font, "lm")
                mask = mask.resize((max(1, min(mask.width, round(abs(along)))), mask.height))
                if abs(angle := math.degrees(cmath.phase(along))) > 2:
                    mask = mask.rotate(-angle, Image.Resampling.BILINEAR, expand=True)
                corner = sum(points) / len(points) + page.width - complex(*mask.size) / 2
                both.paste(_colour(index, 0.57), (round(corner.real), round(corner.imag)), mask)
    both.paste(image)
    return both
