"""Runs a study from this host: starts its workers, replaces those that die, and concludes it."""

import contextlib
import json
import math
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from optuna.trial import TrialState

from rlcli.base import signals
from rlcli.base.console import counted, note
from rlcli.base.errors import RunError, UsageError
from rlcli.base.files import RUNS, safe_name, shell_path, write_atomically, write_json
from rlcli.base.machine import start_helper
from rlcli.base.trees import Tree
from rlcli.config import launch
from rlcli.config.compose import Composer
from rlcli.config.overrides import parse
from rlcli.run.folders import claimed, new_folder, refuse_if_taken
from rlcli.tracking.tracker import tracked
from rlcli.tune import stages, verdict
from rlcli.tune.board import Board
from rlcli.tune.config import Brief
from rlcli.tune.ledger import naming_a_lost_database
from rlcli.tune.plan import continued, make_brief, read_brief, stored_brief, worker_count, write_brief
from rlcli.tune.study import Study, open_ledger

# Deaths in a row, with no work finished between them, after which the workers themselves must be broken.
_MAX_IDLE_DEATHS, _MAX_IDLE_LAUNCHES = 12, 4
_SECONDS_BETWEEN_MARKS = 5


def tune(tree: Tree, composer: Composer, words: Sequence[str]) -> dict[str, Any]:
    brief = make_brief(tree, composer, words)
    launcher = [launch.safe_line(override) for override in map(parse, words) if override.is_for_hydra]
    if launcher := launcher * launch.names_launcher(launcher):
        launch.check_launcher(Composer("worker", composer.config_dirs), launcher)
    with naming_a_lost_database(brief.tune), _opened(brief, tree["out"]) as study, signals.deferred():
        note(_opening(study))
        with tracked(study.folder, {"mlflow": study.brief.tracking["mlflow"]}, {}):
            if _has_budget(study) or _stored_result(study) is None:
                _supervise(study, json.dumps([composer.config_dirs, launcher]) if launcher else None)
            result = _concluded(study, composer)
            print(verdict.summary(study, result), flush=True)
    return result | {"folder": str(study.folder)}


@contextlib.contextmanager
def _opened(brief: Brief, out: Any) -> Iterator[Study]:
    config, baseline = brief.tune, brief.baseline
    if out is not None or config.study:
        folder = RUNS / safe_name(f"tune-{config.study}") if out is None else Path(str(out)).expanduser()
    else:
        folder = new_folder(brief.name, f"tune-{baseline['algo']['name']}-{baseline['env']['name']}")
    if (folder / "study.yaml").is_file():
        brief = continued(read_brief(folder), brief, folder)
    else:
        refuse_if_taken(folder)
    # Hosts that share a database may share the folder too.
    with contextlib.nullcontext() if config.storage else claimed(folder):
        ledger = open_ledger(folder, config)
        with ledger.holding("claims"):
            if config.storage:
                brief = _joined(brief, ledger.recall("brief"), folder)
                ledger.remember("brief", brief.model_dump(mode="json"))
            write_brief(folder, brief)
        yield Study(folder, brief, ledger)


def _joined(brief: Brief, stored: Tree | None, folder: Path) -> Brief:
    """The database's brief, if it has one. The folder must not hold the trials of a namesake from another."""
    shared = continued(stored_brief(stored, "the database"), brief, folder) if stored else brief
    if (folder / "study.yaml").is_file() and read_brief(folder).identity != (stored or {}).get("identity"):
        raise UsageError(f"{folder} holds a study that this database doesn't have. Use a new out.")
    return shared


def _opening(study: Study) -> str:
    config, baseline = study.brief.tune, study.brief.baseline
    budget = [f"{config.trial_budget} trials"] * math.isfinite(config.trial_budget)
    budget += [f"{config.time} s"] * bool(config.time)
    return (
        f"{'Continuing to tune' if study.trials() else 'Tuning'} {baseline['algo']['name']} on "
        f"{baseline['env']['name']}: {' or '.join(budget)}, at {float(baseline['steps']):,.0f} steps a run, "
        f"with {counted(worker_count(config), 'worker')}\n"
        f"  searching {', '.join(config.space)}\n  folder {study.folder}"
    ) + f"\n  study {config.study} in the database" * bool(config.storage)


def _has_budget(study: Study) -> bool:
    config = study.brief.tune
    return len(study.trials()) < config.trial_budget and study.ledger.recall("seconds", 0) < (config.time or math.inf)


def _stored_result(study: Study) -> dict[str, Any] | None:
    result = study.ledger.recall("result")
    return result if result and sum(result["trials"].values()) == len(study.trials()) else None


def _concluded(study: Study, composer: Composer) -> dict[str, Any]:
    """The first host to get here judges and publishes. The others take its word."""
    with study.ledger.holding("verdict"):
        if (result := _stored_result(study)) is None:
            _write_history(study)
            study.ledger.remember("result", result := verdict.conclude(study, composer))
        elif not (study.folder / "result.json").is_file():
            write_json(study.folder / "result.json", result := result | {"best_run": None, "published": None})
    return result


def _supervise(study: Study, launcher: str | None) -> None:
    """With a launcher, the one process that waits for its jobs stands for all the workers."""
    (study.folder / "result.json").unlink(missing_ok=True)
    spent = study.ledger.recall("seconds", 0)
    began, limit = time.time() - spent, study.brief.tune.time or math.inf
    module = "rlcli.tune.launched" if launcher else "rlcli.tune.worker"
    arguments = module, str(study.folder), str(began + limit), launcher or ""
    workers = [start_helper(*arguments, stdout=2) for _ in range(1 if launcher else worker_count(study.brief.tune))]
    deaths: list[int] = []
    try:
        with contextlib.closing(Board(study)) as board:
            while workers:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    workers[0].wait(1)
                signals.raise_if_pending(f"Stopped. The same command continues it, with out={shell_path(study.folder)}")
                board.refresh()
                is_searching = not study.optuna.user_attrs or any(t.state == TrialState.RUNNING for t in study.trials())
                if spent < limit and is_searching and time.time() - began > min(spent + _SECONDS_BETWEEN_MARKS, limit):
                    study.ledger.remember("seconds", spent := time.time() - began)
                for worker in [worker for worker in workers if worker.poll() is not None]:
                    workers.remove(worker)
                    if worker.returncode and not stages.are_done(study, _has_budget(study)):
                        deaths.append(stages.work_done(study))
                        if deaths.count(deaths[-1]) >= (_MAX_IDLE_LAUNCHES if launcher else _MAX_IDLE_DEATHS):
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
