"""Say why a run learns badly, with the evidence, and with overrides to try."""

import shlex
from pathlib import Path

from rlcli.base.console import plain
from rlcli.base.errors import UsageError
from rlcli.base.files import write_json
from rlcli.base.settings import validate
from rlcli.base.start_up import load_torch
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import DiagnoseConfig


def run(tree: Tree) -> None:
    config = validate(DiagnoseConfig, tree)
    out = None if config.out is None else Path(config.out).expanduser()
    if out and (out.suffix.lower() != ".json" or out.is_dir()):
        raise UsageError(f"out={out} should be a .json file.")
    from rlcli.run import refs

    folder = refs.choose(config.run, config.algo, config.env)
    if out and out.name in ("result.json", "checkpoint.json", "tracking.json") and out.exists():
        raise UsageError(f"out={out} would overwrite a run's own file. Choose another name.")
    load_torch()
    from rlcli.api.diagnosing import diagnose_folder

    report = diagnose_folder(folder)
    _print(report)
    if out:
        write_json(out, report)
        print(f"Wrote {out}")


def _print(report: Tree) -> None:
    scores = {"return": report["return"], "a random policy's": report["random_return"]}
    scores["its baseline's"] = report["baseline_return"]
    known = "".join(f", {name} {plain(score, 4)}" for name, score in scores.items() if score is not None)
    print(f"{report['algo']} on {report['env']} after {report['steps']:,} steps{known}\n")
    findings = report["findings"]
    for number, finding in enumerate(findings, 1):
        print(f"{number}. {finding['what']}.\n   {finding['evidence']}\n   Try: {shlex.join(finding['try'])}\n")
    if not findings:
        print(f"Found nothing wrong{' in what could be checked' if report['unchecked'] else ''}.\n")
    if total := sum(report["seconds"].values()):
        shares = sorted(report["seconds"].items(), key=lambda pair: -pair[1])
        print(f"Time, of {total:,.1f} s: {', '.join(f'{name} {seconds / total:.0%}' for name, seconds in shares)}")
    for gap in report["unchecked"]:
        print(f"Not checked: {gap}")
    if findings:
        print(f"Next: {findings[0]['command']}")


COMMAND = Command(
    usage="rlcli diagnose [run=REF | algo=ALGO env=ENV] [out=FILE.json]",
    description=__doc__,
    run=lambda invocation: run(invocation.tree),
    output_keys=("out",),
)
