"""Every ordinary kind of input gives the picture that a viewer would show, and every other a message."""

import io
import struct
import sys
import time
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pillow_heif
import pytest
from conftest import encoded, render
from PIL import Image, ImageOps

import hts
from hts.io.images import expand, load_image, load_pictures

PICTURE = render([(5, 5, "Up")], (64, 48))
GREY = PICTURE.convert("L")
SECOND = PICTURE.rotate(90, expand=True)


def difference(source, expected=PICTURE):
    return np.abs(load_image(source).astype(int) - np.asarray(expected.convert("RGB"))).mean()


def heic(image):
    pillow_heif.from_pillow(image).save(buffer := io.BytesIO(), quality=90)
    return buffer.getvalue()


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(b"\0" * 99))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "HEIC", "PDF"])
@pytest.mark.parametrize("name", ["Ünï 写真.JPG", "scan"])
def test_a_format_is_known_by_its_content(tmp_path, kind, name):
    (path := tmp_path / name).write_bytes(heic(PICTURE) if kind == "HEIC" else encoded(PICTURE, kind, resolution=200))
    assert difference(path) == difference(str(path)) == difference(path.read_bytes()) < 3


def test_heic_without_its_extra_says_so(monkeypatch):
    content = heic(PICTURE)
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(hts.ImageError, match=r"\[heic\] extra"):
        load_image(content)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation(kind, orientation):
    undo = {
        2: "FLIP_LEFT_RIGHT",
        3: "ROTATE_180",
        4: "FLIP_TOP_BOTTOM",
        5: "TRANSPOSE",
        6: "ROTATE_90",
        7: "TRANSVERSE",
    }
    stored = (
        PICTURE.copy() if orientation == 1 else PICTURE.transpose(Image.Transpose[undo.get(orientation, "ROTATE_270")])
    )
    (exif := Image.Exif())[0x0112] = orientation
    if kind == "HEIC":
        pillow_heif.encode(
            "RGB", stored.size, stored.tobytes(), buffer := io.BytesIO(), exif=exif.tobytes(), quality=90
        )
    assert difference(buffer.getvalue() if kind == "HEIC" else encoded(stored, kind, exif=exif)) < 3


@pytest.mark.parametrize(
    ("image", "kind"),
    [
        (PICTURE.convert("LA"), "PNG"),
        (PICTURE.quantize(), "PNG"),
        (PICTURE.convert("CMYK"), "JPEG"),
        (PICTURE.convert("CMYK"), "TIFF"),
        (Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), "PNG"),
        (Image.fromarray(np.asarray(GREY).astype(">u2") * 16), "TIFF"),
        (Image.fromarray(np.asarray(GREY, np.float32) / 255), "TIFF"),
    ],
)
def test_other_modes_give_the_flat_picture(image, kind):
    assert difference(encoded(image, kind)) < 2


def test_one_bit_and_dim_sixteen_bit_pictures_keep_their_levels():
    bilevel, dim = GREY.convert("1", dither=None), GREY.point(lambda level: 40 + level // 2)
    assert difference(encoded(bilevel, "TIFF", compression="group4"), bilevel) == 0
    assert difference(encoded(Image.fromarray(np.asarray(dim).astype(np.uint16) * 257)), dim) == 0


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("colour", ["black", "white"])
def test_lettering_on_transparency_stays_visible(colour, mode):
    image = Image.new("RGBA", PICTURE.size, colour)
    image.putalpha(ImageOps.invert(GREY))
    content = encoded(image.quantize() if mode == "P" else image.convert(mode))
    assert difference(content, PICTURE if colour == "black" else ImageOps.invert(PICTURE)) < 1


def test_arrays():
    rgb = np.asarray(PICTURE)
    strided = np.repeat(rgb, 2, 1)[:, ::2], np.asfortranarray(rgb), rgb[::-1].copy()[::-1, :, 0]
    others = rgb[..., 0], rgb[..., :1], np.asarray(PICTURE.convert("RGBA")), rgb / 255, (rgb / 255).astype(np.float16)
    assert [difference(array) for array in strided + others] == [0] * 8


@pytest.mark.parametrize(
    "array",
    [
        np.zeros((9, 9, 2), np.uint8),
        np.zeros((3, 9, 9), np.uint8),
        np.zeros((9, 9), int),
        np.zeros(9),
        np.full((9, 9), 255.0),
        np.full((9, 9), np.nan),
    ],
)
def test_other_arrays_are_told_what_is_accepted(array):
    with pytest.raises(hts.ImageError, match="expected uint8, or float from 0 to 1"):
        load_image(array)


@pytest.mark.parametrize("kind", ["TIFF", "PDF", "opened TIFF"])
def test_a_second_page_is_never_dropped(kind):
    source = encoded(PICTURE, kind.split()[-1], save_all=True, append_images=[SECOND.copy()], resolution=200)
    source = Image.open(io.BytesIO(source)) if kind == "opened TIFF" else source
    assert [page.pixels.shape for page in load_pictures(source)] == [(48, 64, 3), (64, 48, 3)]
    with pytest.raises(hts.ImageError, match=r"2 pages; read them with Spotter\.pages"):
        load_image(source)


def test_a_tiffs_thumbnail_is_not_a_page():
    thumbnail = PICTURE.reduce(4)
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    assert difference(encoded(PICTURE, "TIFF", save_all=True, append_images=[thumbnail])) == 0


def test_a_long_pdf_is_rendered_at_the_dpi_asked_for():
    pdf = encoded(PICTURE, "PDF", save_all=True, append_images=[PICTURE] * 40, resolution=100)
    assert [(page.pixels.shape, round(page.dpi[0])) for page in load_pictures(pdf, 300)] == [((144, 192, 3), 300)] * 41


def encrypted():
    keys = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]/Root"
    return encoded(PICTURE, "PDF").replace(b"/Root", keys.encode())


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("absent.png", "absent.png: No such file"),
        (b"", "empty"),
        (b"words", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (encoded(PICTURE, "PDF")[:400], "PDF is truncated"),
        (encrypted(), "encrypted"),
        (png_header(20_000, 12_501), "over the limit of 250 megapixels"),
        (np.zeros((0, 4, 3), np.uint8), "no pixels"),
        (7, "expected a path"),
    ],
    ids=range(9),
)
def test_bad_input_is_refused_at_once_with_its_cause(source, cause):
    start = time.process_time()
    with pytest.raises(hts.ImageError, match=cause):
        load_image(source)
    assert time.process_time() - start < 1


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "HEIC"])
def test_a_truncated_file_is_never_read_in_part(kind):
    content = heic(PICTURE) if kind == "HEIC" else encoded(PICTURE, kind)
    for share in (0.02, 0.1, 0.4, 0.9):
        with pytest.raises(hts.ImageError):
            load_image(content[: int(share * len(content))])


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_an_image_past_pillows_limit_opens_quietly(kind, monkeypatch):
    limit, content = Image.MAX_IMAGE_PIXELS, encoded(Image.new("1", (16_000, 12_500)), kind)

    def elsewhere(image):
        """Meanwhile, another thread is still guarded."""
        with ThreadPoolExecutor(1) as pool:
            assert isinstance(pool.submit(Image.open, io.BytesIO(content)).exception(), Image.DecompressionBombError)
        return image.size

    monkeypatch.setattr("hts.io.pixels.flatten", elsewhere)
    with warnings.catch_warnings(action="error"):
        assert load_image(content) == (16_000, 12_500)
    assert limit == Image.MAX_IMAGE_PIXELS


def test_a_lowered_pillow_limit_holds(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(hts.ImageError, match="over the limit"):
        load_image(encoded(PICTURE))


def test_folders_give_their_images_in_order(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("b.JPG", "a.Pdf", "sub/c.HEIC", "notes.txt", "._a.png"):
        (tmp_path / name).touch()
    assert list(expand(tmp_path)) == [str(tmp_path / name) for name in ("a.Pdf", "b.JPG", "sub/c.HEIC")]


def test_folders_follow_links_once_and_give_broken_ones_to_be_reported(tmp_path):
    for name in ("in/a.pnm", "other/b.png", "outside.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for name, target in {"linked": "../other", "again": ".", "up": "..", "lost.png": "absent.png"}.items():
        (tmp_path / "in" / name).symlink_to(target)
    assert list(expand(tmp_path / "in")) == [
        str(tmp_path / "in" / name) for name in ("a.pnm", "linked/b.png", "lost.png")
    ]


@pytest.mark.parametrize("suffix", [".tif", ".png"])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_deep_colour_keeps_its_levels(suffix, bits):
    colour = ImageOps.colorize(GREY, "navy", "white")
    deep = (np.asarray(colour)[..., ::-1] / 255 * (2**bits - 1)).round().astype(np.uint16)
    assert difference(cv2.imencode(suffix, deep)[1].tobytes(), colour) < 0.5


def test_an_open_file_is_read_from_its_start_and_left_open(tmp_path):
    PICTURE.save(path := tmp_path / "a.png")
    with path.open("rb") as file:
        assert difference(file) == difference(file) == 0 and not file.closed
    with path.open() as file, pytest.raises(hts.ImageError, match="binary mode"):
        load_image(file)


@pytest.mark.parametrize("chosen", ["1-2, 4", "4,1,2", [1, 2, 4], "1-2,4-"])
def test_pages_are_chosen_from_one(spotter, chosen):
    source = encoded(PICTURE, "TIFF", save_all=True, append_images=[PICTURE] * 3)
    assert [page.index for page in spotter.pages(source, pages=chosen)] == [0, 1, 3]
    with pytest.raises(hts.ImageError, match="none of the pages asked for, among its 4"):
        list(spotter.pages(source, pages=5))


@pytest.mark.parametrize("chosen", ["0", "3-1", "a", "", [-1], "1,,2"])
def test_a_wrong_choice_of_pages_is_explained(spotter, chosen):
    with pytest.raises(ValueError, match="count from 1"):
        list(spotter.pages(PICTURE, pages=chosen))
