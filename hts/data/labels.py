"""Training labels, whatever their source. Coordinates are pixels of the labelled image."""

from dataclasses import dataclass, field

from hts.arrays import Array

NO_PARAGRAPH = -1


@dataclass
class WordLabel:
    text: str
    sides: Array  # (2, K, 2), in reading direction.
    chars: Array | None = None  # (len(text), 4, 2), where characters are labelled.


@dataclass
class LineLabel:
    text: str
    curves: Array  # (2, 4, 2).
    words: list[WordLabel]  # Empty where words are not labelled.
    paragraph: int = NO_PARAGRAPH
    stacked: bool = False  # Upright letters, one below the other.
    directed: bool = True  # Whether the label can be trusted on where reading starts.


@dataclass
class ImageLabel:
    lines: list[LineLabel]
    ignored: list[Array] = field(default_factory=list)  # Polygons (P, 2) that give no loss.
