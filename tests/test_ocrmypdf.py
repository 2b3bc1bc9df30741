"""The plugin, in the real OCRmyPDF, where no Tesseract can be found."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pikepdf
import pypdfium2
import pytest
from conftest import render
from PIL import Image

ROWS = [
    "The north gate opens at nine each morning",
    "and the market closes well before dark",
    "Dogs must be kept on a lead at all times",
]
SIZE = 42  # In pixels at 300 dpi.


def ocrmypdf(tmp_path, degrees, *options):
    scan = render([(100, 300, "\n".join(ROWS))], (1100, 800), SIZE)
    scan.rotate(degrees, Image.Resampling.BICUBIC, abs(degrees) > 45, fillcolor="white").save(
        tmp_path / "in.pdf", resolution=300
    )
    command = [sys.executable, "-m", "ocrmypdf", "--plugin", "hts.ocrmypdf", *options, "in.pdf", "out.pdf"]
    environment = os.environ | {"PATH": str(Path(sys.executable).parent)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return pypdfium2.PdfDocument(tmp_path / "out.pdf")[0]


@pytest.mark.parametrize("degrees", [0, 4, -4])
def test_the_text_is_added_at_its_own_size(tmp_path, degrees):
    text = ocrmypdf(tmp_path, degrees, "--output-type", "pdf", "--sidecar", "out.txt", "-l", "eng+rus").get_textpage()
    assert (tmp_path / "out.txt").read_text().split() == " ".join(ROWS).split()
    assert sorted(text.get_text_range().split()) == sorted(" ".join(ROWS).split())
    sizes = [
        pypdfium2.raw.FPDFText_GetFontSize(text, index) for index, c in enumerate(text.get_text_range()) if c.isalpha()
    ]
    assert 0.6 < np.median(sizes) * 300 / 72 / SIZE < 1.1


def test_it_gives_pdf_a(tmp_path):
    assert (
        ocrmypdf(tmp_path, 0, "--output-type", "pdfa").get_textpage().get_text_range().split() == " ".join(ROWS).split()
    )
    with pikepdf.open(tmp_path / "out.pdf") as pdf:
        assert pdf.open_metadata().pdfa_status == "2B" and "HTS" in str(pdf.docinfo.Creator)


@pytest.mark.parametrize(("degrees", "option"), [(90, "--rotate-pages"), (3, "--deskew")])
def test_pages_are_set_upright(tmp_path, degrees, option):
    grey = ocrmypdf(tmp_path, degrees, "--output-type", "pdf", option).render(scale=300 / 72, grayscale=True).to_numpy()
    ink = grey.reshape(grey.shape[:2]) < 128
    rows = np.flatnonzero(ink.any(1))
    assert np.ptp(rows) < 3.7 * SIZE and rows[0] < len(ink) - rows[-1]
