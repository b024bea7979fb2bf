"""Results as text and as HTML."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple


class Report(NamedTuple):
    title: str
    lines: Sequence[Sequence[str]]  # of a table
    notes: Sequence[str] = ()


def text_report(report: Report) -> str:
    # A name with a line break or a terminal's control code stays one visible line.
    lines = [[cell if cell.isprintable() else repr(cell) for cell in line] for line in report.lines]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    rows = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return "\n".join([report.title, *(f"  {row}" for row in rows), *report.notes])


def html_report(report: Report) -> str:
    """The classes keep Jupyter's MathJax from reading dollar signs as formulas."""
    cell = '<td style="text-align: left">{}</td>'
    rows = ("".join(cell.format(escape(text)) for text in line) for line in report.lines)
    table = "".join(f"<tr>{row}</tr>" for row in rows)
    notes = "".join(f"<p>{escape(note)}</p>" for note in report.notes)
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{escape(report.title)}</strong></p>'
        f"<table>{table}</table>{notes}</div>"
    )
