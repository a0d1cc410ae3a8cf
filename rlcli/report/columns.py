"""A run's metrics as one array for each name, which takes a small part of the memory that its rows would."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import numpy as np
from pydantic_core import from_json

from rlcli.base.errors import UsageError
from rlcli.report.plots import MetricRow

# Each array has an entry for each row, which is NaN where the row lacks that metric.
Columns = dict[str, np.ndarray]


def columns_of(rows: Iterable[MetricRow], names: Collection[str] | None = None) -> Columns:
    """Those of `names` that some row has, or else all."""
    places: dict[str, array[int]] = defaultdict(lambda: array("q"))
    values: dict[str, array[float]] = defaultdict(lambda: array("d"))
    count = 0
    for row in rows:
        for name in row if names is None else names:
            if name in row:
                places[name].append(count)
                values[name].append(row[name])
        count += 1
    columns = {name: np.full(count, np.nan) for name in values}
    for name, column in columns.items():
        column[places[name]] = values[name]
    return columns


def read_columns(path: Path, names: Collection[str] | None = None) -> Columns:
    """From a `metrics.jsonl`, which a run that has just begun may lack."""
    try:
        return columns_of(_rows(path), names) if path.is_file() else {}
    except (OSError, ValueError, TypeError) as error:
        raise UsageError(f"Can't read {path}: {error}") from None


def _rows(path: Path) -> Iterator[MetricRow]:
    with path.open("rb") as lines:
        for line in lines:
            # A running run may have written only part of its last line.
            if line.endswith(b"\n"):
                # This parser is several times as quick as the standard library's.
                yield from_json(line)
