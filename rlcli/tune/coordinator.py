"""Runs a study: starts its workers, replaces those that die, and concludes it."""

import contextlib
import json
import math
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from optuna.trial import TrialState

from rlcli.base import signals
from rlcli.base.console import note
from rlcli.base.errors import RunError
from rlcli.base.files import read_json, shell_path, to_yaml, write_atomically, write_json
from rlcli.base.machine import start_helper
from rlcli.base.trees import Tree
from rlcli.config.compose import Composer
from rlcli.run.folders import claimed, new_folder, refuse_if_taken
from rlcli.tracking.tracker import tracked
from rlcli.tune import verdict
from rlcli.tune.board import Board
from rlcli.tune.plan import continued, make_brief, read_brief, worker_count
from rlcli.tune.study import Study

# Deaths in a row, with no work finished between them, after which the workers themselves must be broken.
_MAX_IDLE_DEATHS = 12


def tune(tree: Tree, composer: Composer, words: Sequence[str]) -> dict[str, Any]:
    brief = make_brief(tree, composer, words)
    subject = f"{tree['algo']['name']} on {tree['env']['name']}"
    label = f"tune-{tree['algo']['name']}-{tree['env']['name']}"
    folder = new_folder(brief.name, label) if tree["out"] is None else Path(str(tree["out"])).expanduser()
    if not (is_continued := (folder / "study.yaml").is_file()):
        refuse_if_taken(folder)
    with claimed(folder), signals.deferred():
        brief = continued(read_brief(folder), brief, folder) if is_continued else brief
        write_atomically(folder / "study.yaml", to_yaml(brief.model_dump(mode="json")))
        study, config = Study(folder, brief), brief.tune
        budget = [f"{config.trial_budget} trials"] * math.isfinite(config.trial_budget) + [f"{config.time} s"] * bool(
            config.time
        )
        note(
            f"{'Continuing to tune' if is_continued else 'Tuning'} {subject}: {' or '.join(budget)}, "
            f"at {float(brief.baseline['steps']):,.0f} steps a run, with {worker_count(config)} workers\n"
            f"  searching {', '.join(config.space)}\n  folder {folder}"
        )
        with tracked(folder, {"mlflow": brief.tracking["mlflow"]}, {}):
            result = _stored_result(study) if is_continued else None
            if result is None:
                (folder / "result.json").unlink(missing_ok=True)
                _supervise(study)
                _write_history(study)
                result = verdict.conclude(study, composer)
            print(verdict.summary(study, result), flush=True)
    return result | {"folder": str(folder)}


def _seconds_spent(study: Study) -> float:
    return read_json(study.folder / "clock.json") if (study.folder / "clock.json").exists() else 0.0


def _stored_result(study: Study) -> dict[str, Any] | None:
    config = study.brief.tune
    has_budget = len(study.trials()) < config.trial_budget and _seconds_spent(study) < (config.time or math.inf)
    return (
        None if has_budget or not (study.folder / "result.json").is_file() else read_json(study.folder / "result.json")
    )


def _supervise(study: Study) -> None:
    began = time.time() - _seconds_spent(study)
    arguments = "rlcli.tune.worker", str(study.folder), str(began + (study.brief.tune.time or math.inf))
    workers = [start_helper(*arguments, stdout=2) for _ in range(worker_count(study.brief.tune))]
    deaths: list[int] = []
    try:
        with contextlib.closing(Board(study)) as board:
            while workers:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    workers[0].wait(1)
                signals.raise_if_pending(f"Stopped. The same command continues it, with out={shell_path(study.folder)}")
                board.refresh()
                if not study.optuna.user_attrs or any(t.state == TrialState.RUNNING for t in study.trials()):
                    write_json(study.folder / "clock.json", time.time() - began)
                for worker in [worker for worker in workers if worker.poll() is not None]:
                    workers.remove(worker)
                    if worker.returncode:
                        deaths.append((study.folder / "journal.log").stat().st_size)
                        if deaths.count(deaths[-1]) >= _MAX_IDLE_DEATHS:
                            raise RunError(f"The study's workers keep dying (exit {worker.returncode}).")
                        note(f"A worker died (exit {worker.returncode}). Another takes over its work.")
                        workers.append(start_helper(*arguments, stdout=2))
    finally:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.wait()
    if study.is_hopeless():
        trials = study.trials()
        raise RunError(f"The first {len(trials)} trials all failed. The first: {trials[0].user_attrs['cause']}")


def _write_history(study: Study) -> None:
    """The search as rows of metrics, for the study's own MLflow run."""
    complete = [(place, trial) for place, trial in enumerate(study.trials()) if trial.state == TrialState.COMPLETE]
    rows = ({"step": place, "time": time.time(), "trial/score": trial.value} for place, trial in complete)
    write_atomically(study.folder / "metrics.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
