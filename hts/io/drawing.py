"""A picture of a result."""

import colorsys
import math
import unicodedata
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from hts.errors import ImageError
from hts.io.images import Source, load_image
from hts.page import Line, Page

Colour = tuple[int, int, int]
_font = cache(ImageFont.load_default)


def draw_page(page: Page, source: Source) -> Image.Image:
    """Tint each paragraph, outline words and characters, and caption each line where there is room."""
    image = Image.fromarray(load_image(source))
    if image.size != (page.width, page.height):
        raise ImageError(f"the image is {image.width}x{image.height}, but the page is {page.width}x{page.height}")
    draw = ImageDraw.Draw(image, "RGBA")
    stroke = max(1, round(max(image.size) / 700))
    colours = [_colour(index) for index in range(len(page.paragraphs))]
    for paragraph, colour in zip(page.paragraphs, colours, strict=True):
        draw.polygon(paragraph.polygon, (*colour, 45))
        for word in paragraph.words:
            for char in word.chars:
                draw.polygon(char.polygon, outline=(*colour, 110))
            draw.line([*word.polygon, word.polygon[0]], colour, stroke, joint="curve")
    taken = Image.new("1", image.size)
    for line in page.lines:
        ImageDraw.Draw(taken).polygon(line.polygon, 1)
    for paragraph, colour in zip(page.paragraphs, colours, strict=True):
        for line in paragraph.lines:
            _caption(draw, taken, line, colour)
    return image


def _colour(index: int) -> Colour:
    red, green, blue = (round(255 * x) for x in colorsys.hsv_to_rgb((0.58 + index * 0.382) % 1, 0.95, 0.85))
    return red, green, blue


def _caption(draw: ImageDraw.ImageDraw, taken: Image.Image, line: Line, colour: Colour) -> None:
    """Write the reading above or below the line, at the first size that hides nothing marked in `taken`."""
    xs, ys = zip(*line.polygon, strict=True)
    largest = min(0.6 * math.dist(line.polygon[0], line.polygon[-1]), max(taken.size) / 50)
    # Pillow's built-in font has no accented letters.
    text = "".join(c for c in unicodedata.normalize("NFKD", line.text) if not unicodedata.combining(c))
    for size in (max(8, round(largest * share)) for share in (1, 0.6)):
        font = _font(size)
        width, height = round(font.getlength(text)) + 4, round(1.2 * size)
        x = round(max(0, min((min(xs) + max(xs) - width) / 2, taken.width - width)))
        for y in (round(min(ys)) - height - 2, round(max(ys)) + 3):
            box = x, y, x + width, y + height
            if 0 <= y <= taken.height - height and taken.crop(box).getbbox() is None:
                taken.paste(1, box)
                draw.rectangle(box, (*(c * 2 // 3 for c in colour), 235))
                draw.text((x + 2, y + height / 2), text, "white", font, "lm")
                return
