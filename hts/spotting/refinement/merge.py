"""Merging the pieces of a line that the detector broke, so that no letter is read twice."""

import numpy as np
import shapely

from hts.geometry import bezier, polygons
from hts.spotting.layout.paragraphs import connected
from hts.structures import TextLines

# Between the end of one piece and the start of the next, in line heights and radians.
MAX_GAP, MAX_OVERLAP, MAX_OFFSET, MAX_TURN = 0.25, 1.5, 0.25, 0.2
MAX_LOG_HEIGHT_RATIO = 0.25
MIN_PIECE_ASPECT = 1.5


def merge_pieces(lines: TextLines) -> TextLines:
    """With unread lines that overlap or touch end to end as one."""
    if len(lines) < 2:
        return lines
    curves, (length, height) = lines.curves, bezier.size(lines.curves)
    centres = bezier.sample(curves, 9).mean(1) @ [1, 1j]  # Complex numbers make rotation a division.

    # Pair the end of each line i with the starts of the lines j near it, and describe j in the frame of that end.
    start, end = (shapely.points(z.real, z.imag) for z in (centres[:, 0], centres[:, -1]))
    i, j = shapely.STRtree(start).query(end, "dwithin", MAX_OVERLAP * height)
    heading = np.exp(1j * np.angle(centres[i, -1] - centres[i, -2]))
    jump = (centres[j, 0] - centres[i, -1]) / heading / np.minimum(height[i], height[j])
    turn_at_joint = np.abs(np.angle((centres[j, 1] - centres[j, 0]) / heading))
    turn_overall = np.abs(np.angle((centres[j, -1] - centres[j, 0]) / (centres[i, -1] - centres[i, 0] + 1e-9)))

    follows = (i != j) & (jump.real < MAX_GAP) & (np.abs(jump.imag) < MAX_OFFSET)
    follows &= np.maximum(turn_at_joint, turn_overall) < MAX_TURN
    follows &= np.abs(np.log(height[i] / height[j])) < MAX_LOG_HEIGHT_RATIO
    follows &= np.minimum(length[i], length[j]) > MIN_PIECE_ASPECT * height[i]
    if not follows.any():
        return lines

    # Each chain keeps the scores of its longest piece, and gets curves through all of them, less their joints.
    groups = connected(len(lines), np.stack([i, j], 1)[follows])
    merged = lines[[max(group, key=length.__getitem__) for group in groups]]
    for row, group in enumerate(groups):
        if len(group) > 1:
            along = (centres[group, 4] / complex(*bezier.chord(merged.curves[row]))).real
            sides = bezier.sample(curves[group][np.argsort(along)], 8)
            merged.curves[row] = polygons.fit_line([sides[0, :, :-2], *sides[1:-1, :, 2:-2], sides[-1, :, 2:]])
    return merged
