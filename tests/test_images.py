import io

import numpy as np
import pytest
from conftest import render
from PIL import Image

import hts
from hts.io.images import expand, load_image, load_pictures

PICTURE = render([(5, 5, "Up")], (60, 50))


def encoded(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def test_every_kind_of_source_gives_the_same_pixels(tmp_path):
    PICTURE.save(path := tmp_path / "ü.png")
    deep = Image.fromarray(np.asarray(PICTURE.convert("L")).astype(np.uint16) * 257)
    for source in (path, str(path), path.read_bytes(), PICTURE, np.asarray(PICTURE)[..., 0], encoded(deep)):
        assert np.abs(load_image(source).astype(int) - np.asarray(PICTURE)).max() <= 1


def test_exif_orientation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert np.array_equal(load_image(encoded(PICTURE.rotate(90, expand=True), exif=exif)), PICTURE)


@pytest.mark.parametrize("colour", ["black", "white"])
def test_lettering_on_transparency_stays_visible(colour):
    image = Image.new("RGBA", PICTURE.size, colour)
    image.putalpha(PICTURE.convert("L").point(lambda level: 255 - level))
    assert np.ptp(load_image(encoded(image))) > 250


def test_a_second_page_is_never_dropped():
    tiff = encoded(PICTURE, "TIFF", save_all=True, append_images=[PICTURE.rotate(90, expand=True)])
    assert [page.pixels.shape for page in load_pictures(tiff)] == [(50, 60, 3), (60, 50, 3)]
    with pytest.raises(hts.ImageError, match="2 pages"):
        load_image(tiff)


@pytest.mark.parametrize(
    "source",
    [
        "absent.png",
        b"",
        b"words",
        encoded(PICTURE)[:200],
        np.zeros((4, 4, 2), np.uint8),
        np.zeros((0, 4, 3), np.uint8),
        7,
    ],
)
def test_bad_input_is_an_image_error(source):
    with pytest.raises(hts.ImageError):
        load_image(source)


def test_folders_give_their_images_in_order(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("b.JPG", "a.png", "sub/c.webp", "notes.txt", "._a.png"):
        (tmp_path / name).touch()
    assert list(expand(tmp_path)) == [str(tmp_path / name) for name in ("a.png", "b.JPG", "sub/c.webp")]
