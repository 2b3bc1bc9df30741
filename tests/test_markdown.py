import string
from random import Random

import pytest
from markdown_it import MarkdownIt

from hts.markdown import Block, joined, to_markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
BODY = Block(["The harbour market opens each morning, and traders bring fresh bread from nearby farms."], 10, 0)


def parsed(*blocks):
    """The tags that open, and the text of each run."""
    tokens = PARSER.parse(to_markdown(blocks))
    runs = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for run in runs for child in run} <= {"text"}
    return [t.tag for t in tokens if t.nesting >= 0 and t.tag], ["".join(c.content for c in run) for run in runs]


def test_headings_are_ranked_by_size():
    tags, _ = parsed(Block(["Title"], 24, 0), BODY, Block(["Part"], 15, 0), BODY, Block(["Next"], 15.5, 0))
    assert tags == ["h1", "p", "h2", "p", "h2"]


def test_lists_nest_by_their_indent():
    items = [Block([text], 10, left) for text, left in [("1. One", 0), ("• Inner", 20), ("2. Two", 0)]]
    tags, texts = parsed(*items)
    assert [tag for tag in tags if tag != "p"] == ["ol", "li", "ul", "li", "li"] and texts == ["One", "Inner", "Two"]


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["the har-", "bour opens"], "the harbour opens"),
        (["Franco-", "German"], "Franco-German"),
        (["pages 12-", "15"], "pages 12-15"),
        (["state-of-", "the-art"], "state-of-the-art"),
        (["north -", "south"], "north - south"),
    ],
)
def test_only_hyphenation_is_undone(lines, text):
    assert joined(lines) == text


@pytest.mark.parametrize(
    "text", ["# 1", "<b>x</b>", "a | b", "---", "- 5", "+ 3", "> 9", "[a](b)", "&amp;", "```", "2019.", "C:\\new\\"]
)
def test_markup_on_the_page_stays_text(text):
    assert parsed(Block([text], 10, 0)) == (["p"], [text])
    assert parsed([["Head", "Other"], [text, "x"]])[1] == ["Head", "Other", text, "x"]


@pytest.mark.parametrize("seed", range(5))
def test_any_text_stays_text(seed):
    rng = Random(seed)
    for _ in range(200):
        text = "".join(rng.choices(string.punctuation + "ab12", k=rng.randint(1, 12)))
        assert parsed(Block([text], 10, 0)) == (["p"], [text])
        assert parsed([[text, "x"], ["y", text]])[1] == [text, "x", "y", text]
