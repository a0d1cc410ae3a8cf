"""The lines that open and close a run."""

import contextlib

from rlcli.base.console import duration, plain
from rlcli.base.credentials import redact
from rlcli.base.files import read_rows, shell_path
from rlcli.nets.reading import describe_reading
from rlcli.run.diagnosis.ranking import diagnose
from rlcli.run.diagnosis.record import Record
from rlcli.run.evaluation import Result, describe
from rlcli.run.loop import Run

# A diagnosis at the end of a run reads no more of its metrics than this, which takes about a tenth of a second.
_MAX_DIAGNOSED_BYTES = 2_000_000


def opening(run: Run) -> str:
    config = run.config
    verb = f"Resuming at step {run.steps:,}:" if run.steps else "Training"
    preset = "no preset" if config.zoo == "none" else f"preset {config.zoo}"
    standardize = config.algo["standardize_obs"]
    readings = [each for group in run.layout.groups for each in describe_reading(group.spec, config.net, standardize)]
    return (
        f"{verb} {config.algo['name']} on {config.env.name} for {config.steps:,} steps (seed {config.seed}, {preset})\n"
        f"  {run.hardware}; {run.source}\n"
        f"  reads {'; '.join(dict.fromkeys(readings))}\n"
        f"  folder {run.folder}"
    )


def closing(run: Run, result: Result) -> str:
    reason = f" ({run.status.stop_reason})" if run.status.stop_reason else ""
    lines = [
        f"Finished {run.steps:,} steps in {duration(run.seconds)}{reason}, "
        f"training at {run.steps / run.status.train_seconds:,.0f} steps/s.",
        f"Final policy{', on episodes that did not stop it' if 'seed' in result else ''}: {describe(result)}",
        f"Best evaluation: {plain(result['best']['score'])} at step {result['best']['steps']:,}",
    ]
    # The run has succeeded, whatever becomes of its diagnosis.
    with contextlib.suppress(Exception):
        lines += _chief_finding(run, result)
    lines.append(f"Next: rlcli {'enjoy' if run.layout.can_render else 'eval'} run={shell_path(run.folder)}")
    return "\n".join(lines)


def _chief_finding(run: Run, result: Result) -> list[str]:
    """Nothing for a healthy run. It plays nothing."""
    if run.log.path.stat().st_size > _MAX_DIAGNOSED_BYTES:
        return []
    diagnosis = diagnose(Record(run.config, read_rows(run.log.path)[0], run.steps, result, run.layout))
    learning = [finding for finding in diagnosis.findings if finding.name != "slow"]
    if not (diagnosis.is_poor and learning):
        return []
    chief = learning[0]
    return [
        f"Diagnosis: {chief.what}. {chief.evidence}",
        redact(f"  Try adding {chief.typed}, or see all findings: rlcli diagnose run={shell_path(run.folder)}"),
    ]
