"""Printing for a person. All text goes through `plain`, so none of it can steer the terminal."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.segment import Segment, Segments
from rich.text import Text

from probes.words import one_line

# Markup is off, so that brackets in an answer or a name stay text.
console = Console(markup=False, emoji=False, highlight=False)


def plain(text: object, style: str = "") -> Text:
    return text if isinstance(text, Text) else Text(one_line(str(text)), style)


def say(*parts: str | Text, indent: int = 0) -> None:
    """One line. It is wrapped with its indent at a terminal, and whole in a pipe, where it may be searched."""
    line = Text.assemble(*map(plain, parts))
    if indent and console.is_terminal:
        console.print(Padding(line, (0, 0, 0, indent), expand=False))
    else:
        console.print(Text(" " * indent) + line, soft_wrap=True)


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A line a row. rich's own table would fold the rows in a pipe, and takes a second for each 1,500 of them."""
    table = [[plain(heading, "bold") for heading in headings]]
    table += [[plain("-" if cell is None else cell) for cell in row] for row in rows]
    widths = [max(cell_len(cell.plain) for cell in column) for column in zip(*table, strict=True)]
    table.insert(1, [Text("─" * width if console.encoding.startswith("utf") else "-" * width) for width in widths])
    segments = []
    for row in table:
        for cell, width in zip(row, widths, strict=True):
            segments.append(Segment(cell.plain, console.get_style(cell.style) if cell.style else None))
            segments.append(Segment(" " * (width + 2 - cell_len(cell.plain))))
        segments[-1] = Segment.line()
    console.print(Segments(segments), crop=False)
