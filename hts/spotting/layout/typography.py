"""What only the text itself shows of a page's paragraphs: drop caps, list markers, and where a paragraph ends.

Lines are given as whole fragments, by their index among the page's lines. Lengths are in line heights.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import shapely

from hts.page import Line, Word
from hts.spotting.layout.blocks import Level
from hts.spotting.layout.paragraphs import connected
from hts.spotting.layout.tables.finder import MARKER
from hts.spotting.layout.tables.fragments import Fragment, box_of, usual_height

MIN_DROP_CAP_HEIGHT, MAX_DROP_CAP_GAP, MIN_LINES_BESIDE = 1.7, 1.5, 2
MAX_MARKER_GAP, MAX_MARKER_OFFSET = 2.5, 0.45
MAX_LINE_STEP, MAX_SHED_LINES = 2.8, 3
MIN_MEASURE = 6  # The width of a block that may be wrapped text,
MIN_RUN_ON_SHARE = 0.25  # and the share of its lines that must begin with a small letter.
MIN_INDENT, MAX_INDENT = 0.6, 4.5
MIN_SPARE_SHARE = 0.2  # Of a block's width, left empty by a line that ends a paragraph.
MAX_PITCH_RATIO = 1.35  # Between the lines of a paragraph, to the block's usual distance.
BULLETS = frozenset("•·▪●◦■")
SENTENCE_ENDS = tuple('.!?:;…"”»)')


def prefixes(lines: Mapping[int, Fragment]) -> Iterator[tuple[int, int, bool]]:
    """Each drop cap and each list marker that stands alone, the line that it begins, and whether it is a drop cap."""
    lone = [f for f in lines.values() if MARKER.fullmatch(f.text) or (len(f.text) == 1 and f.text.isupper())]
    others = [f for f in lines.values() if len(f.text) > 3]
    if not lone or not others:
        return
    starts, taken = shapely.STRtree(shapely.points([(f.left, f.y) for f in others])), set()
    ends = shapely.STRtree(shapely.points([(f.right, f.y) for f in others]))

    def ends_a_row(word: Fragment) -> bool:
        """Whether lines above and below end where it does: then it is the last word before a gutter."""
        across, down = MAX_MARKER_OFFSET * word.height, MAX_LINE_STEP * word.height
        return len(ends.query(shapely.box(word.right - across, word.y - down, word.right + across, word.y + down))) > 1

    for prefix in lone:
        reach = MAX_MARKER_GAP * prefix.height, 0.75 * prefix.height
        box = shapely.box(
            prefix.right - prefix.width / 3, prefix.y - reach[1], prefix.right + reach[0], prefix.y + reach[1]
        )
        beside = sorted((others[index] for index in starts.query(box)), key=lambda line: line.y)
        if is_cap := prefix.text.isalpha():
            beside = [f for f in beside if f.left - prefix.right < MAX_DROP_CAP_GAP * f.height]
            beside = [f for f in beside if prefix.height > MIN_DROP_CAP_HEIGHT * f.height]
            # The outline of a capital has room above it, where the last line of the paragraph before may lie.
            beside = [f for f in beside if f.y > prefix.y - prefix.height / 2] * (len(beside) >= MIN_LINES_BESIDE)
        else:
            beside = [f for f in beside if abs(f.y - prefix.y) < MAX_MARKER_OFFSET * f.height]
        if beside and beside[0].line not in taken and not ends_a_row(prefix):
            taken.add(beside[0].line)
            yield prefix.line, beside[0].line, is_cap


def with_prefix(prefix: Line, line: Line, is_cap: bool, level: Level) -> Line:
    """A drop cap joins the first word, and a marker stands before it."""
    words: tuple[Word, ...] = (*prefix.words, *line.words)
    if is_cap:
        both = level.line_of(words[:2])
        words = Word(both.polygon, both.score, both.chars), *words[2:]
    return level.line_of(words)


def regrouped(groups: Sequence[Sequence[Fragment]]) -> list[list[Fragment]]:
    """A document's groups of lines, cut at gutters, and with the pieces that justified lines have shed."""
    lines = [line for group in groups for line in group]
    if not lines:
        return []
    owners = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    left, right, y, unit = np.array([(f.left, f.right, f.y, f.height) for f in lines]).T

    # Lines of one group stay together only through those that lie one above another.
    below = shapely.box(left, y + unit / 2, right, y + MAX_LINE_STEP * unit)
    links = shapely.STRtree(shapely.box(left, y, right, y)).query(below).T
    blocks = connected(len(lines), links[owners[links[:, 0]] == owners[links[:, 1]]])

    # A block joins a larger one whose box holds it, if it begins level with a line of that one.
    boxes = np.array([box_of([lines[index] for index in block]) for block in blocks])
    inner = shapely.box(*boxes.T)
    outer = shapely.box(*(boxes + np.median(unit) * np.array([-1, -0.3, 1, 0.3])).T)
    pairs = [
        (small, large)
        for small, large in shapely.STRtree(outer).query(inner, "within").T.tolist()
        if len(blocks[small]) <= MAX_SHED_LINES and len(blocks[small]) < len(blocks[large])
        if np.abs(y[blocks[large]] - y[blocks[small][0]]).min() < MAX_MARKER_OFFSET * unit[blocks[small][0]]
    ]
    joined = connected(len(blocks), np.reshape(list(dict(pairs).items()), (-1, 2)))
    return [[lines[index] for block in own for index in blocks[block]] for own in joined]


def split_paragraph(lines: Sequence[Fragment]) -> list[list[int]]:
    """Lines from the top down, as the paragraphs that their spacing, indents, markers and short last lines show."""
    unit, left, right = usual_height(lines), min(line.left for line in lines), max(line.right for line in lines)
    if len(lines) == 1 or right - left < MIN_MEASURE * unit:
        return [[line.line for line in lines]]
    pitch = np.quantile([b.y - a.y for a, b in itertools.pairwise(lines)], 0.3)
    is_wrapped = sum(line.runs_on for line in lines) > MIN_RUN_ON_SHARE * len(lines)
    groups = [[lines[0].line]]
    for (above, line), below in zip(itertools.pairwise(lines), [*lines[2:], None], strict=True):
        first = line.words[0]
        spare = (
            right - above.right - (first.right - first.left)
        )  # On the line above, had this one's first word joined it.
        indented = MIN_INDENT < (line.left - (below or above).left) / unit < MAX_INDENT
        hangs = MARKER.fullmatch(above.words[0].text) and line.left > above.left
        begins = (indented and not hangs) or (is_wrapped and spare > MIN_SPARE_SHARE * (right - left))
        is_item = MARKER.fullmatch(first.text) and len(line.words) > 1
        is_item = is_item and (spare > 0 or line.left < above.left - MIN_INDENT * unit or first.text in BULLETS)
        is_apart = is_wrapped and line.y - above.y > MAX_PITCH_RATIO * pitch
        if is_item or is_apart or (begins and above.text.endswith(SENTENCE_ENDS) and not line.runs_on):
            groups.append([])
        groups[-1].append(line.line)
    return groups
