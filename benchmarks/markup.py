"""Seeded HTML documents, whose paragraphs, order and tables are known from their source.

Every element that is one paragraph has the class "p". They stand in reading order.
"""

from html import escape
from random import Random

from hts.data.synth.languages import Language

KINDS = "article", "report", "invoice", "columns"
RULINGS = {
    "grid": "td, th {border: {rule}}",
    "rows": "td, th {border-bottom: {rule}}",
    "booktabs": "table {border-top: {rule}; border-bottom: {rule}} th {border-bottom: {rule}}",
    "columns": "td, th {border-left: {rule}; border-right: {rule}} table, th {border: {rule}}",
    "head": "th {border: {rule}} table {border-bottom: {rule}}",
    "striped": "tr:nth-child(even) {background: #e4e8ee} th {background: #34495e; color: white}",
    "none": "",
}


class Markup:
    def __init__(self, rng: Random, language: Language) -> None:
        self.rng, self.language = rng, language

    def words(self, least: int, most: int) -> str:
        return escape(" ".join(self.language.word(self.rng, 0) for _ in range(self.rng.randint(least, most))))

    def phrase(self, least: int, most: int) -> str:
        return self.words(least, most).capitalize()

    def sentences(self, least: int, most: int) -> str:
        return " ".join(self.phrase(6, 22) + "." for _ in range(self.rng.randint(least, most)))

    def prose(self) -> str:
        return "".join(f"<p class=p>{self.sentences(1, 5)}</p>" for _ in range(self.rng.randint(1, 3)))

    def heading(self) -> str:
        return f"<h2 class=p>{self.phrase(1, 4)}</h2>"

    def listing(self) -> str:
        mark = self.rng.choice(["•", "•", "–", "{}.", "({})"])
        items = (f"{mark.format(n + 1)}&ensp;{self.phrase(3, 25)}" for n in range(self.rng.randint(2, 5)))
        return "<div class=list>" + "".join(f"<div class='p item'>{item}</div>" for item in items) + "</div>"

    def _values(self, count: int, wordy: bool) -> list[str]:
        """A column's cells, which are all of one kind."""
        rng = self.rng
        top, form = 10 ** rng.randint(1, 6), rng.choice(["{:,.0f}", "{:,.2f}", "{:.1f}", "{:.0f}", "${:,.0f}"])
        kinds = {
            lambda: form.format(top * rng.random() ** 2): 8,
            lambda: f"{rng.uniform(-20, 99):.1f}%": 2,
            lambda: f"{rng.uniform(0, 9):.2f} ({rng.random():.2f})": 1,
            lambda: f"{rng.randint(1, 28):02}/{rng.randint(1, 12):02}/20{rng.randint(10, 30)}": 1,
            lambda: self.phrase(1, 2): 2 + 6 * wordy,
            lambda: self.phrase(2, 18): 12 * wordy,
        }
        [draw], gaps = rng.choices(list(kinds), list(kinds.values())), rng.choice([0, 0, 0, 0.1, 0.3])
        return [rng.choice(["", "", "n/a"]) if rng.random() < gaps else draw() for _ in range(count)]

    def table(self, name: str, widest: int) -> str:
        """With its own style sheet. It may have wrapped cells, two tiers of heads, section rows and a spanning stub."""
        rng, wordy = self.rng, widest > 3 and self.rng.random() < 0.25
        ruling = rng.choices(list(RULINGS), [10 if wordy else 6, 2, 4, 1, 1.5, 1.5, 2])[0]
        width, height = rng.randint(2, 4 if wordy else widest), rng.randint(2, 6 if wordy else 13)
        longest = rng.choice([1, 2, 3, 7] if width < 6 else [1, 2])
        columns = [self._values(height, wordy) for _ in range(width - 1)]

        def cell(text: str, tag: str = "td", more: str = "") -> str:
            return f"<{tag} class=p {more}>{text}</{tag}>"

        grouped = ruling == "grid" and 2 < width < widest and rng.random() < 0.25
        corner = [rng.choice([self.phrase(1, 2), ""]) for _ in range(1 + grouped)]
        heads = [rng.choice([self.phrase(1, 1), self.phrase(1, 4), str(2010 + n)]) for n in range(width - 1)]
        rows = [[cell(text, "th") for text in corner + heads]]
        if width > 3 and rng.random() < 0.4:
            first = rng.randint(1, width - 2)
            tier = [cell(self.phrase(1, 2), "th", f"colspan={n} data-tier") for n in (first, width - 1 - first)]
            rows = [[cell(text, "th", "rowspan=2") for text in corner] + tier, rows[0][len(corner) :]]
        sections = not grouped and rng.random() < 0.2
        for n in range(height):
            if sections and n % 4 == 0:
                rows.append([cell(self.phrase(1, 3), more=f"colspan={width} data-stub")])
            stub = [cell(self.phrase(1, 2), more=f"rowspan={min(3, height - n)} data-stub")] * (grouped and n % 3 == 0)
            rows.append([*stub, cell(self.phrase(1, longest), more="data-stub"), *(cell(own[n]) for own in columns)])

        align = "left" if wordy else rng.choice(["right", "right", "center"])
        above, beside = rng.uniform(0.25 if wordy else 0.08, 0.45), rng.uniform(0.3 if ruling == "grid" else 0.55, 1)
        pad = f"{above:.2f}em {beside:.2f}em"
        style = f"""table {{border-collapse: collapse; margin: 0.6em 0 1.8em; width: {rng.choice(["100%", "auto"])};
            font-size: {rng.choice([80, 90, 100])}%; line-height: 1.15; hyphens: none; break-inside: avoid}}
            td, th {{padding: {pad}; text-align: {align}}} td {{vertical-align: {rng.choice(["top", "top", "middle"])}}}
            th {{vertical-align: {rng.choice(["bottom", "middle"])}; text-align: {rng.choice([align, "center"])}}}
            [data-tier] {{text-align: center}} [data-stub], th:first-child {{text-align: left}}"""
        rule = rng.choice(["0.5pt solid black", "1pt solid black", "0.5pt solid #999"])
        scoped = (f"#{name} {{{part}}}" for part in (style, RULINGS[ruling].replace("{rule}", rule)))
        body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
        caption = f"<div class='p caption'>Table {rng.randint(1, 20)}. {self.phrase(2, 10)}</div>"
        note = f"<div class='p note'>{self.sentences(1, 1)}</div>" * (rng.random() < 0.4)
        return f"<style>{''.join(scoped)}</style><div id={name}>{caption}<table>{body}</table>{note}</div>"

    def _invoice(self) -> str:
        rng = self.rng

        def address() -> str:
            rows = [self.phrase(2, 3), f"{rng.randint(1, 200)} {self.phrase(1, 2)} Road", self.phrase(1, 2)]
            return f"<div class=p style='width: 50%'>{'<br>'.join(rows)}</div>"

        head = f"<h1 class=p>{self.phrase(1, 2)}</h1><div style='display: flex; margin: 2em 0'>{address()}{address()}"
        return f"{head}</div>{self.table('items', 5)}{self.prose()}"

    def document(self, kind: str, columns: int | None = None) -> str:
        """It may run over one page. The font family "body" is the caller's to define."""
        rng = self.rng
        columns = columns or {"article": rng.randint(1, 3), "columns": rng.randint(2, 4)}.get(kind, 1)
        tables = {"article": 0.8 * (columns < 3), "report": 4}.get(kind, 0)
        blocks = {
            lambda _: self.prose(): 4,
            lambda _: self.heading() + self.prose(): 1.5,
            lambda _: self.listing() + self.prose(): 0.8,
            lambda n: self.table(f"t{n}", 8 if columns == 1 else 3): tables,
        }
        body = "".join(rng.choices(list(blocks), list(blocks.values()))[0](n) for n in range(5 + 2 * columns))
        title = f"<h1 class=p>{self.phrase(2, 5)}</h1>" * (rng.random() < 0.6)
        body = self._invoice() if kind == "invoice" else f"{title}<main>{body}</main>"
        parting = rng.choice(["margin: 0; text-indent: 1.5em", "margin: 0 0 0.7em", "margin: 0 0 1.1em"])
        gutter = rng.uniform(0.8, 1.5) if kind == "columns" else rng.uniform(1.2, 3)
        style = f"""@page {{size: A4; margin: {rng.randint(14, 24)}mm}}
            body {{font: {rng.choice([9, 10, 11]) - (columns > 2)}pt/{rng.uniform(1.15, 1.45):.2f} body; margin: 0}}
            main {{columns: {columns}; column-gap: {gutter:.2f}em}} h2 {{font-size: 1.35em; margin: 1em 0 0.4em}}
            p {{{parting}; text-align: {rng.choice(["left", "justify"])}; hyphens: {rng.choice(["auto", "none"])}}}
            .list {{margin: 0.6em 0}}
            .item {{padding-left: 2em; text-indent: -1.2em; margin: {rng.choice([0, 0.3])}em 0}}
            .caption {{margin-top: 1.4em; font-weight: bold}} .note {{margin: -1.2em 0 1.6em; font-size: 80%}}"""
        return f"<html lang=en><style>{style}</style><body>{body}</body></html>"
