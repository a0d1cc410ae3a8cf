"""Compare runs: learning curves, statistics with intervals, CSV files and one HTML page."""

import glob
from pathlib import Path
from typing import TYPE_CHECKING

from rlcli.base.console import counted, note, print_table
from rlcli.base.errors import UsageError
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import CompareConfig
from rlcli.run.folders import find_runs, new_folder

if TYPE_CHECKING:
    from rlcli.report.compare.records import Record


def run(tree: Tree) -> None:
    config = validate(CompareConfig, tree)
    from rlcli.report.compare import output, summary
    from rlcli.report.compare.groups import grouped, without_repeats

    records = _scored_records(config)
    if not records:
        raise UsageError("None of the runs could be read.")
    distinct = without_repeats(records, config.metric)
    if repeats := len(records) - len(distinct):
        note(f"Left out {counted(repeats, 'run')} with the config, seed and score of another.")
    groups = grouped(distinct, config.by)
    lines, warnings = summary.summarise(groups, config.metric)

    folder = new_folder(None, "compare") if config.out is None else Path(config.out).expanduser()
    if folder.is_file():
        raise UsageError(f"out={folder} is a file, not a folder.")
    output.write(folder, groups, config.metric, lines, warnings)
    print_table(output.HEADER, map(output.cells, lines))
    for warning in warnings:
        print(f"Warning: {warning}")
    print(f"Wrote {folder / 'index.html'}, with figures and CSV files.")


def _scored_records(config: CompareConfig) -> list["Record"]:
    """The runs from MLflow and from folders. One that can't be read, or lacks the metric, is skipped with a note."""
    from rlcli.report.compare.records import read_record
    from rlcli.tracking.fetch import fetch_records

    fetched = fetch_records(config.experiment, config.metric) if config.experiment else []
    patterns = config.runs
    if not patterns and not fetched:
        patterns = ["runs"]
    sources: list[Record | Path] = [*fetched, *_run_folders(patterns)]

    records = []
    for source in sources:
        try:
            record = read_record(source) if isinstance(source, Path) else source
            record.score(config.metric)
        except (UsageError, TypeError, ValueError) as error:
            note(f"Skipped {source if isinstance(source, Path) else source.name}: {error}")
        else:
            records.append(record)
    return records


def _run_folders(patterns: list[str]) -> list[Path]:
    """Each run once, however many patterns match it."""
    by_real_path: dict[Path, Path] = {}
    for pattern in patterns:
        folders = [folder for match in _matches(pattern) for folder in find_runs(match)]
        if not folders:
            raise UsageError(f"runs={pattern} matches no run folder.")
        by_real_path |= {folder.resolve(): folder for folder in folders}
    return list(by_real_path.values())


def _matches(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser()
    # A folder's own name may hold brackets, which `glob` would take for a pattern.
    if path.exists():
        return [path]
    return [Path(match) for match in sorted(glob.glob(str(path), recursive=True))]


COMMAND = Command(
    usage="rlcli compare runs=[GLOB,...] | experiment=NAME [by=[KEY,...]] [out=DIR]",
    description=__doc__,
    run=lambda invocation: run(invocation.tree),
    output_key="out",
)
