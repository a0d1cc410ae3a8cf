"""Messages to the user. Notes and progress go to stderr, so that stdout holds results alone."""

import contextlib
import functools
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from rlcli.base.credentials import redact

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table


def note(message: str) -> None:
    # A closed pipe must not cost the user a run.
    with contextlib.suppress(BrokenPipeError):
        print(redact(message), file=sys.stderr, flush=True)


@functools.cache
def note_once(message: str) -> None:
    """For what each of a study's runs would otherwise say again."""
    note(message)


@functools.cache
def terminal() -> "Console":
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, emoji=False)


@contextlib.contextmanager
def waiting(message: str) -> Iterator[None]:
    """Show that slow work is going on: a spinner with a clock on a terminal, one line elsewhere."""
    if not sys.stderr.isatty():
        note(message)
        yield
        return
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=terminal(), transient=True) as progress:
        progress.add_task(message, total=None)
        yield


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> "Table":
    from rich.table import Column, Table
    from rich.text import Text

    result = Table(*(Column(Text(title), overflow="fold") for title in header), box=None, pad_edge=False)
    for row in rows:
        result.add_row(*(Text(str(cell)) for cell in row))
    return result


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console

    Console(width=None if sys.stdout.isatty() else 10_000).print(table(header, rows))


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {plural or noun + 's'}"


def plain(number: float, digits: int = 6) -> str:
    """A score with at least that many significant digits. A large one is written out, as in 28,560."""
    if 1000 <= abs(number) < 1e15:
        decimals = max(digits - len(str(int(abs(number)))), 0)
        text = f"{number:,.{decimals}f}"
        return text.rstrip("0").rstrip(".") if decimals else text
    return f"{number:.{max(digits, 3)}g}"
