"""A CSV file as a program or a spreadsheet saves it. Rows are numbered as a spreadsheet shows them."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rlcli.base.errors import UsageError

_DELIMITERS = ",;\t|"
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}
# A thousands separator looks like the other convention's decimal mark.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_FRACTION = re.compile(r"[-+]?\d*([.,])\d+([eE][-+]?\d+)?")


def plain_name(name: str) -> str:
    return name.strip().casefold()


class Sheet:
    """Its header is the first row that has all of `landmarks`, in any letter case."""

    def __init__(self, path: Path, landmarks: Sequence[str]) -> None:
        self.path = path
        try:
            # Only numbers are read, so text in another encoding does no harm.
            with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
                lines = file.readlines()
        except OSError as error:
            raise UsageError(f"Can't read {path}: {error.strerror}.") from None
        if lines and "\0" in lines[0]:
            raise UsageError(f"{path} is not a CSV file in UTF-8. In a spreadsheet, save it as CSV UTF-8.")
        start, self._delimiter = self._find_header(lines, landmarks)
        try:
            header, *body = csv.reader(lines[start:], delimiter=self._delimiter, skipinitialspace=True)
        except csv.Error as error:
            raise UsageError(f"Can't read {path} as CSV: {error}.") from None
        self.header_row, self.names = start + 1, [name.strip() for name in header]
        self._cells = {number: cells for number, cells in enumerate(body, start + 2) if "".join(cells).strip()}
        for number, cells in self._cells.items():
            if "".join(cells[len(header) :]).strip():
                raise self.error(number, f"it has {len(cells)} cells, and the header has {len(header)}.")
        self._decimal_mark = "."

    def _find_header(self, lines: list[str], landmarks: Sequence[str]) -> tuple[int, str]:
        for index, line in enumerate(lines):
            for delimiter in _DELIMITERS:
                if set(landmarks) & {plain_name(name.strip(' \r\n"')) for name in line.split(delimiter)[:-1]}:
                    return index, delimiter
        raise UsageError(f"{self.path} has no header: no row names the columns {' and '.join(landmarks)}.")

    @property
    def rows(self) -> Iterator[int]:
        return iter(self._cells)

    def error(self, row: int, problem: str) -> UsageError:
        return UsageError(f"{self.path}, row {row}: {problem}")

    def column(self, name: str) -> int | None:
        """The column of exactly that name, or else of that name in another letter case."""
        exact = [index for index, own in enumerate(self.names) if own == name]
        found = exact or [index for index, own in enumerate(self.names) if plain_name(own) == plain_name(name)]
        if len(found) > 1:
            raise self.error(self.header_row, f"there are {len(found)} columns named {name}.")
        return found[0] if found else None

    def text(self, row: int, column: int) -> str:
        cells = self._cells[row]
        return cells[column].strip() if column < len(cells) else ""

    def settle_decimal_mark(self, columns: Sequence[int]) -> None:
        """Take the mark that these columns' numbers show. `1,250` alone shows none, as it may be either number."""
        marks: dict[str, tuple[int, str]] = {}
        unclear: dict[str, tuple[int, str]] = {}
        for row in self.rows:
            for column in columns:
                if fraction := _FRACTION.fullmatch(text := self.text(row, column)):
                    (unclear if _GROUPED.fullmatch(text) else marks).setdefault(fraction[1], (row, text))
        if len(marks | unclear) > 1:
            (first_row, first), (row, second) = sorted((unclear | marks).values())
            problem = f"{second} and {first}, in row {first_row}, have different marks."
            raise self.error(row, f"{problem} Use one decimal mark, and no thousands separator.")
        if "," in unclear and not marks and self._delimiter != ";":
            row, text = unclear[","]
            raise self.error(row, f"{text} may be a fraction or a whole number. Use a decimal point, or no separator.")
        self._decimal_mark = "," if "," in marks | unclear else "."

    def number(self, row: int, column: int) -> float:
        """True and false count as 1 and 0."""
        text = self.text(row, column)
        if not text:
            raise self.error(row, f"{self.names[column]} is empty.")
        try:
            value = float(_FLAGS.get(text.casefold(), text.replace(self._decimal_mark, ".")))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(row, f"{self.names[column]} is {text!r}, which is not a finite number, true or false.")
        return value
