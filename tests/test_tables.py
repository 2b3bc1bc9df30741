"""Tables and paragraphs, from lines whose places and text are given."""

import json
import pickle
from dataclasses import replace
from random import Random

import pytest
import shapely
from conftest import hts_command, render
from fakes import laid_out

import hts
from hts.spotting.layout.assembly import rescaled

INVOICE = """
    Thank you for your order of last week.


    Item              Qty     Price
    Oak shelf           2     48.00
    Brass hook         12      3.50
    Delivery                  15.00


    Please pay within thirty days of this date.
"""
ROWS = [["Item", "Qty", "Price"], ["Oak shelf", "2", "48.00"], ["Brass hook", "12", "3.50"], ["Delivery", "", "15.00"]]
GRID = """
    ┼────────┼─────────────────┼
    │ Region │      Sales      │
    │        ┼────────┼────────┼
    │        │ Spring │ Autumn │
    ┼────────┼────────┼────────┼
    │ North  │ 10     │ 12     │
    │ coast  │        │        │
    ┼────────┼────────┼────────┼
    │ South  │ 7      │ 9      │
    ┼────────┼────────┼────────┼
"""


@pytest.mark.parametrize("degrees", [0, 2.5, -4])
@pytest.mark.parametrize("gap", [2, 99], ids=["a line for each cell", "a line for each row"])
def test_an_unruled_table_is_read_row_by_row_between_its_paragraphs(degrees, gap):
    page = laid_out(INVOICE, degrees, gap)
    assert [table.rows for table in page.tables] == [ROWS]
    before, table, after = page.text.split("\n\n")
    assert before.startswith("Thank") and after.startswith("Please")
    assert table == "\n".join(map("\t".join, ROWS))


@pytest.mark.parametrize("degrees", [0, 2])
def test_rulings_give_spans_and_wrapped_cells(degrees):
    [table] = laid_out(GRID, degrees).tables
    places = {cell.text: (cell.row, cell.column, cell.row_span, cell.column_span) for cell in table.cells}
    assert places["Region"] == (0, 0, 2, 1) and places["Sales"] == (0, 1, 1, 2)
    assert places["North\ncoast"] == (2, 0, 1, 1) and places["9"] == (3, 2, 1, 1)


def test_a_ruled_head_is_carried_on_by_the_rows_below_it():
    drawing = """
        ┼─────────┼───────┼───────┼
        │         │ Count │ Share │
        ┼─────────┼───────┼───────┼
          Apples      120     40%
          Pears       180     60%
    """
    [table] = laid_out(drawing).tables
    assert table.rows == [["", "Count", "Share"], ["Apples", "120", "40%"], ["Pears", "180", "60%"]]


@pytest.mark.parametrize("seed", range(20))
def test_any_table_of_values_comes_back_with_each_word_once_and_inside_its_cell(seed):
    rng = Random(seed)
    width, height = rng.randint(2, 7), rng.randint(3, 12)
    rows = [[rng.choice(["Cash", "Net sales", "Tax"])] for _ in range(height)]
    rows = [row + [f"{10 ** rng.uniform(0, 5):,.1f}" for _ in range(width - 1)] for row in rows]
    drawing = "\n".join(row[0].ljust(10) + "".join(value.rjust(12) for value in row[1:]) for row in rows)
    page = laid_out(drawing, rng.uniform(-3, 3), rng.choice([2, 99]))
    [table] = page.tables
    assert table.rows == rows and [word.text for word in page.words] == drawing.split()
    assert page.paragraphs == tuple(cell.paragraph for cell in table.cells)
    for cell in table.cells:
        assert all(shapely.Polygon(cell.polygon).contains(shapely.Polygon(w.polygon).centroid) for w in cell.words)


NOT_TABLES = {
    "addresses": "Ada Stone           Ben Wood\n12 Mill Lane        4 High Street\nLeeds               York",
    "list": "\n".join(f"{n}.   Bring fresh bread and cheese" for n in range(1, 8)),
    "columns": "\n".join(["the market opens each morning    and traders bring fresh bread"] * 8),
}


@pytest.mark.parametrize("name", NOT_TABLES)
def test_other_text_side_by_side_is_no_table(name):
    page = laid_out(NOT_TABLES[name])
    assert not page.tables and sorted(page.text.split()) == sorted(NOT_TABLES[name].split())


def test_tables_in_neighbouring_columns_stay_apart():
    tables = [f"Item {n}{n * 11:>23}    Part {n}{n * 13:>23}" for n in range(1, 5)]
    page = laid_out("\n".join([*tables, "", NOT_TABLES["columns"]]))
    assert [table.rows[0] for table in page.tables] == [["Item 1", "11"], ["Part 1", "13"]]


def test_indents_and_markers_part_paragraphs():
    drawing = """
           The harbour market opens early and the
        traders bring bread from farms that lie
        along the river and up into the far hills.
           Buyers come from the town by the first
        boat and they leave again before it is noon.
        •  Bread is sold by the loaf and cheese is
           sold by weight
        •  Apples
    """
    starts = [paragraph.text[:8] for paragraph in laid_out(drawing, gap=3, one_group=True).paragraphs]
    assert starts == ["The harb", "Buyers c", "• Bread ", "• Apples"]


def test_the_last_word_before_a_gutter_is_no_marker_for_the_next_column():
    rows = NOT_TABLES["columns"].replace("    ", "  ").split("\n")
    rows[4] = "the market opens early     a.  and traders bring fresh bread"
    assert "a. and" not in laid_out("\n".join(rows)).text


def test_tables_survive_json_pickling_and_rescaling():
    page = laid_out(GRID)
    data = json.loads(json.dumps(page.to_dict()))
    assert hts.Page.from_dict(data) == page == pickle.loads(pickle.dumps(page))
    cell = data["tables"][0]["cells"][0]
    assert {"row", "column", "row_span", "column_span", "text", "polygon", "words"} <= set(cell)
    doubled = rescaled(page, 2 * page.width, 2 * page.height)
    assert doubled.text == page.text
    assert doubled.tables[0].bbox == pytest.approx([2 * x for x in page.tables[0].bbox])


def test_a_paragraph_taken_out_of_a_page_leaves_its_table():
    page = laid_out(INVOICE)
    page = replace(page, paragraphs=tuple(p for p in page.paragraphs if p.text != "48.00"))
    assert "Oak shelf\t2\n" in page.text
    assert not any("48.00" in text for text in (page.text, page.to_markdown(), json.dumps(page.to_dict())))


def test_a_picture_of_a_table_becomes_markdown_and_a_drawing(tmp_path, spotter):
    cells = [(40 + 260 * x, 40 + 50 * y, text) for y, row in enumerate(ROWS) for x, text in enumerate(row)]
    (image := render(cells, (760, 280), 26)).save(tmp_path / "invoice.png")
    assert hts_command("spot", tmp_path / "invoice.png", "-o", tmp_path / "out.md") == 0
    assert "| Item | Qty | Price |\n| --- | --- | --- |\n| Oak shelf | 2 | 48.00 |" in (tmp_path / "out.md").read_text()
    page = spotter(image)
    assert len({page.draw(image, levels, "none").tobytes() for levels in ([], ["tables"], ["order"])}) == 3
