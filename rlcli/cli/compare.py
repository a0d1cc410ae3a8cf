"""Compare runs: learning curves, statistics with intervals, CSV files and one HTML page."""

from pathlib import Path

from rlcli.api.results import summary_from, write_report
from rlcli.base.console import print_table
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import CompareConfig


def run(tree: Tree) -> None:
    config = validate(CompareConfig, tree)
    from rlcli.report.compare.output import cells

    summary = summary_from(config)
    folder = write_report(summary, None if config.out is None else Path(config.out))
    for table in summary.tables:
        header, *rows = cells(table)
        print(f"{table.title}: final {summary.metric}")
        print_table(header, rows)
        print()
    if any(line.has_enough_runs for table in summary.tables for line in table.lines):
        print("Brackets are 95% intervals over runs.")
    for warning in summary.warnings:
        print(f"Warning: {warning}")
    print(f"Wrote {folder / 'index.html'}, with figures and CSV files.")


COMMAND = Command(
    usage="rlcli compare runs=[GLOB,...] | experiment=NAME [by=[KEY,...]] [out=DIR]",
    description=__doc__,
    run=lambda invocation: run(invocation.tree),
    output_keys=("out",),
)
