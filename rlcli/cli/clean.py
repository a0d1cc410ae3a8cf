"""List failed runs, old replays and old builds with their sizes. With yes=true, remove them."""

from pathlib import Path

from rlcli.base.console import counted, note
from rlcli.base.errors import RunError, UsageError
from rlcli.base.files import RUNS
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import CleanConfig


def run(tree: Tree) -> None:
    config = validate(CleanConfig, tree)
    from rich.filesize import decimal

    from rlcli.report.tables import print_columns, printable
    from rlcli.run.cleaning import Plan

    roots = [Path(name).expanduser() for name in config.runs]
    for root in roots:
        if not root.is_dir():
            raise UsageError(f"runs={root} is not a folder.")
    plan = Plan(roots or [RUNS], config.what, config.days)
    if plan.items:
        rows = [(item.kind, decimal(item.size), item.place, item.detail) for item in plan.items]
        print_columns(("what", "size", "where", "why"), rows, numeric=["size"])
    for reason in plan.kept:
        print(f"Keeping {printable(reason)}")
    if not plan.items:
        print("There is nothing to remove.")
        return
    if not config.yes:
        print(f"This would free {decimal(sum(item.size for item in plan.items))}. To remove it, add yes=true.")
        return

    freed, problems = 0, 0
    for item in plan.items:
        try:
            item.remove()
            freed += item.size
        except (UsageError, OSError) as error:
            note(f"Couldn't remove {item.place}: {error}")
            problems += 1
    print(f"Freed {decimal(freed)}.")
    if problems:
        raise RunError(f"{counted(problems, 'item')} couldn't be removed. The same command tries again.")


COMMAND = Command(
    usage="rlcli clean [what=[failed,replays,builds]] [days=N] [runs=[DIR,...]] [yes=true]",
    description=__doc__,
    run=lambda invocation: run(invocation.tree),
)
