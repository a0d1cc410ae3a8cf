"""Compare runs: learning curves, statistics with intervals, CSV files and one HTML page."""

import glob
from pathlib import Path
from typing import Any

from rlcli.base.console import note, print_table
from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree
from rlcli.run.folders import find_runs, new_folder

USAGE = "rlcli compare runs=[GLOB,...] | experiment=NAME [by=[KEY,...]] [out=DIR]"


def _listed(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value]) if item is not None]


def _folders(patterns: list[str]) -> list[Path]:
    found: dict[Path, Path] = {}
    for pattern in patterns:
        path = Path(pattern).expanduser()
        matches = [path] if path.exists() else map(Path, sorted(glob.glob(str(path), recursive=True)))
        if not (runs := [run for match in matches for run in find_runs(match)]):
            raise UsageError(f"runs={pattern} matches no run folder.")
        found |= {run.resolve(): run for run in runs}
    return list(found.values())


def run(tree: Tree) -> None:
    from rlcli.report.compare import output, summary
    from rlcli.report.compare.records import labels_for, read_record
    from rlcli.tracking.fetch import fetch_records

    metric, records = str(tree["metric"]), []
    sources: list[Any] = fetch_records(str(tree["experiment"]), metric) if tree["experiment"] else []
    for source in sources + _folders(_listed(tree["runs"]) or ([] if sources else ["runs"])):
        try:
            record = read_record(source) if isinstance(source, Path) else source
            record.score(metric)
            records.append(record)
        except (UsageError, TypeError, ValueError) as error:
            note(f"Skipped {source if isinstance(source, Path) else source.name}: {error}")
    if not records:
        raise UsageError("None of the runs could be read.")
    groups = summary.grouped(records, labels_for(records, _listed(tree["by"])))
    lines, warnings = summary.summarise(groups, metric)
    folder = new_folder(None, "compare") if tree["out"] is None else Path(str(tree["out"])).expanduser()
    if folder.is_file():
        raise UsageError(f"out={folder} is a file, not a folder.")
    output.write(folder, groups, metric, lines, warnings)
    print_table(output.HEADER, map(output.cells, lines))
    print(
        *(f"Warning: {warning}" for warning in warnings),
        f"Wrote {folder / 'index.html'}, with figures and CSV files.",
        sep="\n",
    )
