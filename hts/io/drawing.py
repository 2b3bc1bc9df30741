"""A picture of a result."""

import colorsys
import unicodedata

from PIL import Image, ImageDraw, ImageFont

from hts.errors import ImageError
from hts.io.images import Source, load_image
from hts.page import Line, Page

Colour = tuple[int, int, int]


def draw_page(page: Page, source: Source) -> Image.Image:
    """Paragraphs are tinted in a colour each, words and characters outlined, and each line's reading set above it."""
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
    for paragraph, colour in zip(page.paragraphs, colours, strict=True):
        for line in paragraph.lines:
            _caption(draw, line, colour, image.size)
    return image


def _colour(index: int) -> Colour:
    red, green, blue = (round(255 * x) for x in colorsys.hsv_to_rgb((0.58 + index * 0.382) % 1, 0.95, 0.85))
    return red, green, blue


def _caption(draw: ImageDraw.ImageDraw, line: Line, colour: Colour, size: tuple[int, int]) -> None:
    (x, y), (x_below, y_below) = line.polygon[0], line.polygon[-1]
    height = abs(complex(x - x_below, y - y_below))
    font = ImageFont.load_default(round(max(8, min(0.5 * height, max(size) / 45))))
    # Pillow's built-in font has no accented letters.
    text = "".join(c for c in unicodedata.normalize("NFKD", line.text) if not unicodedata.combining(c))
    _, top, right, _ = draw.textbbox((0, 0), text, font, "lb")
    corner = max(0, min(x, size[0] - right)), max(y - 2, -top)
    x0, y0, x1, y1 = draw.textbbox(corner, text, font, "lb")
    draw.rectangle((x0 - 2, y0 - 1, x1 + 2, y1 + 1), (*(c * 2 // 3 for c in colour), 230))
    draw.text(corner, text, "white", font, "lb")
