"""The record that flows through the pipeline's stages. N is the number of lines, and K the characters of one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from hts.alphabet import SPACE
from hts.arrays import Array


@dataclass(frozen=True, eq=False, slots=True)
class Reading:
    """One line's characters and spaces.

    Boxes are (x0, y0, x1, y1). A recognizer gives them in heights of its crop; in `TextLines` they are in the frame
    of the line's curves, which runs from (0, 0) at its top left to (1, 1) at its bottom right.
    """

    classes: Array  # (K,) indices into the recognizer's alphabet.
    scores: Array  # (K,) probabilities.
    boxes: Array  # (K, 4), tight to the ink.
    outlines: Array  # (K, 4), with the margin that a word's outline has.
    clarity: float = 0  # From 0 to 1: how nearly the crop is ink of one grey on an even ground.

    def __getitem__(self, which: Any) -> "Reading":
        return Reading(self.classes[which], self.scores[which], self.boxes[which], self.outlines[which], self.clarity)

    @property
    def letters(self) -> Array:
        """The indices of the characters that are not spaces."""
        return np.flatnonzero(self.classes != SPACE)


UNREAD = Reading(np.empty(0, int), np.empty(0), np.empty((0, 4)), np.empty((0, 4)))


def reading_array(readings: Iterable[Reading]) -> Array:
    return np.fromiter(readings, object)


@dataclass(frozen=True, eq=False)
class TextLines:
    """Parallel fields, which are indexed together by a mask, a slice or indices."""

    curves: Array  # (N, 2, 4, 2), in pixels of the line's image; see `hts.geometry.bezier`.
    scores: Array  # (N,): the detector's probability that it is a line of text,
    flip_scores: Array  # (N,): that it reads from the other end of its curves,
    vertical_scores: Array  # (N,): and that its letters stand upright, one below the other.
    embeddings: Array  # (N, D), for the detector to group lines by.
    image_ids: Array  # (N,): which image it lies in, among those being read together.
    readings: Array  # (N,) of Reading; UNREAD until it has been recognized.

    @classmethod
    def from_curves(cls, curves: Array, **given: Array) -> "TextLines":
        """Unless given otherwise, the lines are certain, unread, and in the first image."""
        count = len(curves)
        defaults: dict[str, Array] = {
            "scores": np.ones(count),
            "flip_scores": np.zeros(count),
            "vertical_scores": np.zeros(count),
            "embeddings": np.empty((count, 0), np.float32),
            "image_ids": np.zeros(count, int),
            "readings": reading_array([UNREAD] * count),
        }
        return cls(np.reshape(curves, (count, 2, 4, 2)), **defaults | given)

    @classmethod
    def concatenate(cls, parts: Sequence["TextLines"]) -> "TextLines":
        if not (parts := [part for part in parts if len(part)]):
            return cls.from_curves(np.empty(0))
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in _FIELDS))

    def __post_init__(self) -> None:
        if any(len(getattr(self, name)) != len(self.curves) for name in _FIELDS):
            raise ValueError(f"the fields differ in length: { {name: len(getattr(self, name)) for name in _FIELDS} }")

    @property
    def vertical(self) -> Array:
        """(N,) bool: whether each line is taken to be vertical text."""
        return self.vertical_scores > 0.5

    def __len__(self) -> int:
        return len(self.curves)

    def __getitem__(self, which: Any) -> "TextLines":
        return TextLines(*(getattr(self, name)[which] for name in _FIELDS))

    def updated(self, which: Any, **values: Any) -> "TextLines":
        """A copy in which the named fields have new values at the indices `which`."""
        changed = {name: getattr(self, name).copy() for name in values}
        for name, value in values.items():
            changed[name][which] = value
        return replace(self, **changed)

    def divided(self, parts: dict[int, list[tuple[Array, Reading]]]) -> "TextLines":
        """With each line named in `parts` replaced by none or more, each given as its curves and its reading."""
        if not parts:
            return self
        counts = np.array([len(parts[index]) if index in parts else 1 for index in range(len(self))])
        origins = np.repeat(np.arange(len(self)), counts)
        new = [part for index in sorted(parts) for part in parts[index]]
        curves, readings = np.reshape([c for c, _ in new], (-1, 2, 4, 2)), reading_array(r for _, r in new)
        return self[origins].updated(np.isin(origins, list(parts)), curves=curves, readings=readings)


_FIELDS = [field.name for field in fields(TextLines)]
