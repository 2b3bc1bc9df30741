"""The candidates for reading a line again. Each function here proposes some, and `candidates.reread` does the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hts.alphabet import UNKNOWN
from hts.arrays import Array
from hts.geometry import bezier
from hts.geometry.align import CROP_FILL, View
from hts.spotting.protocols import Detector
from hts.spotting.recognition.reader import SourceImage
from hts.spotting.refinement.candidates import Candidates, within_budget
from hts.spotting.refinement.merge import merge_pieces
from hts.structures import Reading, TextLines

# Flips.
FLIP_BUDGET = 64  # Lines of an image.
MAX_FLIPPED_MEAN_SCORE = 0.8  # A line whose characters score less on average is also read from its other end,
MIN_FLIP_SCORE = 0.2  # and so is one whose direction the detector doubts this much.
MIN_FLIP_PRIOR = 0.15  # Where it has no doubt. The prior rises to 1 where it cannot tell.
# Tight crops.
MIN_TIGHT_COVERAGE = 0.6  # Of the image, by its one line.
# Rectification.
MAX_RECTIFIED_PROB = 0.8  # A crop that is less likely than this to have been read right is rectified,
MAX_RECTIFIED_ASPECT = 10  # unless it is so long that its text has no room to bend.
RECTIFIED_SIDE, MAX_RECTIFIED_SCALE = 64, 4  # The short side in pixels at which it is detected, within a limit.
MIN_RECTIFIED_SPAN = 0.7  # The share of the crop's long side that a line must run along.
# Test-time augmentation.
AUGMENTATION_BUDGET = 24
AUGMENTED_VIEWS = View(stretch=1.4, colour=True), View(stretch=1.1, height=0.82, colour=True)
MAX_AUGMENTED_PROB = 0.9  # A line that is less likely than this to be right is read in those views,
MAX_AUGMENTED_LENGTH = 24  # unless it has more characters than this,
MAX_UNKNOWN_SHARE = 1 / 3  # or is in another script, which they could only pass off as a known one.
# Plain ink on a page gains nothing. For a line of this clarity, that limit falls to nothing over this range of lines.
MIN_PLAIN_CLARITY, PAGE_LINES = 0.45, (15, 40)


def line_probability(reading: Reading) -> float:
    """That all its characters are right. Unknown ones count as wrong, and so does reading nothing."""
    return float((reading.scores * (reading.classes != UNKNOWN)).prod()) if len(reading.scores) else 0


def filling_curves(images: Sequence[SourceImage]) -> Array:
    """Curves (N, 2, 4, 2) for a line that fills each image."""
    unit = bezier.scale_height(bezier.from_box(np.array([0.0, 0, 1, 1])), CROP_FILL)
    return unit * np.reshape([image.size for image in images], (-1, 1, 1, 2))


def flipped(lines: TextLines) -> TextLines:
    return replace(lines, curves=bezier.turn(lines.curves), flip_scores=1 - lines.flip_scores)


def likeliest_direction(lines: TextLines) -> TextLines:
    """With each line running the way that the detector thinks it reads."""
    wrong = lines.flip_scores > 0.5
    return lines.updated(wrong, curves=bezier.turn(lines.curves[wrong]), flip_scores=1 - lines.flip_scores[wrong])


def flips(lines: TextLines) -> Iterator[Candidates]:
    """Lines that may be upside down, from their other end."""
    mean_scores = np.array([r.scores @ (r.classes != UNKNOWN) / max(len(r.scores), 1) for r in lines.readings])
    doubts = np.maximum(MAX_FLIPPED_MEAN_SCORE - mean_scores, lines.flip_scores - MIN_FLIP_SCORE)
    targets = within_budget(lines, doubts, FLIP_BUDGET)
    priors = MIN_FLIP_PRIOR + (1 - MIN_FLIP_PRIOR) * 2 * lines.flip_scores[targets]
    yield Candidates(flipped(lines[targets]), targets, priors)


def tight_crop(lines: TextLines, image: SourceImage) -> Iterator[Candidates]:
    """Where one line fills an image, the image's own edges, which may outline it better than the detector does."""
    if len(lines) == 1 and np.prod(bezier.size(lines.curves)) > MIN_TIGHT_COVERAGE * np.prod(image.size):
        yield Candidates(replace(lines, curves=filling_curves([image])), np.zeros(1, int))


def rectifications(lines: TextLines, images: Sequence[SourceImage], detector: Detector) -> Iterator[Candidates]:
    """For lines that each fill a word crop and read badly: the detector's outline of curved or slanted text there."""
    outlines, targets = [], []
    for index, (reading, image_id) in enumerate(zip(lines.readings, lines.image_ids.tolist(), strict=True)):
        width, height = images[image_id].size
        short, long = sorted((width, height))
        too_few = len(reading.scores) < 2 and width > height  # One character would not fill a wide crop.
        if (too_few or line_probability(reading) < MAX_RECTIFIED_PROB) and long <= MAX_RECTIFIED_ASPECT * short:
            scale = min(RECTIFIED_SIDE / short, MAX_RECTIFIED_SCALE)
            found = merge_pieces(detector.detect(images[image_id].pixels, scale))
            along = bezier.sample(found.curves, 9)[..., int(height > width)].clip(0, long)
            found = found[np.ptp(along, axis=(1, 2)) > MIN_RECTIFIED_SPAN * long]
            outlines.append(replace(found, image_ids=np.full(len(found), image_id)))
            targets += [index] * len(found)
    found, indices = likeliest_direction(TextLines.concatenate(outlines)), np.array(targets, int)
    yield Candidates(found, indices)
    # Steep text may run either way, whatever the detector says.
    dx, dy = np.abs(bezier.chord(found.curves)).T
    either_way = (dy > dx) | (found.flip_scores > MIN_FLIP_SCORE)
    yield Candidates(flipped(found[either_way]), indices[either_way], MIN_FLIP_PRIOR)


def augmentations(lines: TextLines) -> Iterator[Candidates]:
    """Test-time augmentation: doubtful lines wider, nearer, and by colour, since brightness may tell too little."""

    def doubt(reading: Reading, crowding: float) -> float:
        length = len(reading.classes)
        limit = MAX_AUGMENTED_PROB - crowding * (reading.clarity > MIN_PLAIN_CLARITY)
        if limit <= 0 or length > MAX_AUGMENTED_LENGTH:
            return 0
        foreign = reading.scores @ (reading.classes == UNKNOWN) > MAX_UNKNOWN_SHARE * length
        return 0 if foreign else limit - line_probability(reading)

    crowding = np.interp(np.bincount(lines.image_ids)[lines.image_ids], PAGE_LINES, (0, 1)).tolist()
    # A doubtful reading is worth most where the detector is sure that there is text.
    doubts = np.fromiter(map(doubt, lines.readings, crowding), float) * lines.scores
    targets = within_budget(lines, doubts, AUGMENTATION_BUDGET)
    for view in AUGMENTED_VIEWS:
        yield Candidates(lines[targets], targets, view=view)
