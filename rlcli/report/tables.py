"""Tables as text: CSV files, which a spreadsheet can open safely, and columns for the terminal."""

import csv
import io
import math
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from rlcli.base.files import write_atomically


def print_columns(header: Sequence[str], rows: Iterable[Sequence[object]], numeric: Collection[str] = ()) -> None:
    """For long listings, which Rich takes seconds to lay out. No cell is folded, so a path can be copied."""
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(header, line, widths, strict=True)
        padded = [text.rjust(width) if title in numeric else text.ljust(width) for title, text, width in cells]
        print("  ".join(padded).rstrip())


def printable(text: str) -> str:
    """A terminal would obey the control characters in a name."""
    return text if text.isprintable() else repr(text)[1:-1]


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    for row in rows:
        writer.writerow([_csv_cell(value) for value in row])
    write_atomically(path, text.getvalue())


def _csv_cell(value: object) -> object:
    if isinstance(value, float) and math.isnan(value):
        return ""
    # A spreadsheet would run text that starts like a formula, and a quote before it prevents that.
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return value
