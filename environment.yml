# The training environment. For a GPU, write `cuda*` in place of both `cpu*`.
# Then add HTS itself: pip install -e ".[train,dev]"
name: hts
channels:
  - conda-forge
dependencies:
  - python 3.12.*
  - detectron2 0.6.* cpu*
  - pytorch 2.10.* cpu*
  - timm
  - poppler  # The tests read the PDF output with pdftotext.
  - ghostscript  # And make PDF/A with OCRmyPDF.
  - pip
