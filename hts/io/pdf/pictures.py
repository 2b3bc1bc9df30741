"""Pictures as a PDF's images, without loss, and in the encoding that they came in where a PDF can hold it."""

import io
import zlib
from typing import Any

import numpy as np
import pikepdf
from pikepdf import Dictionary, Name
from PIL import Image, JpegImagePlugin, TiffImagePlugin

from hts.arrays import Array
from hts.io.images import Picture, file_content
from hts.io.raster import orientation_of

COLOUR_SPACES = {"L": Name.DeviceGray, "RGB": Name.DeviceRGB, "CMYK": Name.DeviceCMYK}
# For each EXIF orientation, the matrix that takes the stored picture's unit square to the one shown.
ORIENTATIONS = {
    2: (-1, 0, 0, 1, 1, 0),
    3: (-1, 0, 0, -1, 1, 1),
    4: (1, 0, 0, -1, 0, 1),
    5: (0, -1, -1, 0, 1, 1),
    6: (0, -1, 1, 0, 0, 1),
    7: (0, 1, 1, 0, 0, 0),
    8: (0, 1, -1, 0, 1, 0),
}


def embed(pdf: pikepdf.Pdf, picture: Picture) -> tuple[pikepdf.Object, pikepdf.Matrix]:
    """The image, and the matrix to draw it by within the unit square."""
    pixels, orientation = picture.pixels, 1
    if content := file_content(picture.origin, b"\xff\xd8\xff"):
        entries, orientation = _jpeg_entries(pdf, content)
    elif not all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2)):
        content, entries = _deflated(pixels, "RGB")
    elif np.isin(pixels[::7, ::7, 0], (0, 255)).all() and np.isin(pixels[..., 0], (0, 255)).all():
        content, entries = _group4(pixels[..., 0] > 0)
    else:
        content, entries = _deflated(pixels[..., 0], "L")
    usual = {"Width": pixels.shape[1], "Height": len(pixels), "BitsPerComponent": 8}
    image = pdf.make_stream(content, Type=Name.XObject, Subtype=Name.Image, **usual | entries)
    return image, pikepdf.Matrix(ORIENTATIONS.get(orientation, (1, 0, 0, 1, 0, 0)))


def _jpeg_entries(pdf: pikepdf.Pdf, content: bytes) -> tuple[dict[str, Any], int]:
    """With its EXIF orientation."""
    with JpegImagePlugin.JpegImageFile(io.BytesIO(content)) as image:
        entries = {"Width": image.width, "Height": image.height, "Filter": Name.DCTDecode}
        entries["ColorSpace"] = space = COLOUR_SPACES[image.mode]
        profile, channels = image.info.get("icc_profile") or b"", len(image.getbands())
        if profile[16:20].strip() == {"L": b"GRAY"}.get(image.mode, image.mode.encode()):
            entries["ColorSpace"] = [Name.ICCBased, pdf.make_stream(profile, N=channels, Alternate=space)]
        if image.mode == "CMYK":  # By Adobe's convention, it is stored inverted.
            entries["Decode"] = [1, 0] * 4
        return entries, orientation_of(image)


def _deflated(pixels: Array, mode: str) -> tuple[bytes, dict[str, Any]]:
    """Each row as its difference from the last."""
    rows = pixels.reshape(len(pixels), -1)
    predicted = np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, 2, axis=1)  # 2 is PNG's "up" filter.
    parameters = Dictionary(Predictor=12, Colors=len(mode), Columns=pixels.shape[1])
    entries = {"Filter": Name.FlateDecode, "DecodeParms": parameters, "ColorSpace": COLOUR_SPACES[mode]}
    return zlib.compress(predicted.tobytes(), 2), entries


def _group4(white: Array) -> tuple[bytes, dict[str, Any]]:
    """CCITT, which a TIFF of one strip holds as it stands."""
    Image.fromarray(~white).save(file := io.BytesIO(), "TIFF", compression="group4", strip_size=white.size + 8)
    file.seek(0)
    tags = TiffImagePlugin.TiffImageFile(file).tag_v2
    [start], [length] = tags[TiffImagePlugin.STRIPOFFSETS], tags[TiffImagePlugin.STRIPBYTECOUNTS]
    parameters = Dictionary(K=-1, Columns=white.shape[1], Rows=len(white))
    entries = {"Filter": Name.CCITTFaxDecode, "DecodeParms": parameters, "ColorSpace": Name.DeviceGray}
    return file.getvalue()[start : start + length], entries | {"BitsPerComponent": 1}
