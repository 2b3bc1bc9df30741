"""The exceptions that HTS raises."""


class Error(Exception):
    """The base of HTS's own exceptions."""


class ImageError(Error):
    """An input cannot be read as an image."""


class ModelError(Error):
    """A model cannot be loaded, or cannot run on the engine or device asked for."""


class LabelError(Error):
    """A file of labels or results is malformed, or does not go with the others."""
