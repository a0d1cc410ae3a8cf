"""Runs a study from this host: opens or continues it, has its workers run, and concludes it."""

import contextlib
import json
import math
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from optuna.trial import TrialState

from rlcli.base import signals
from rlcli.base.console import counted, note
from rlcli.base.credentials import Marks
from rlcli.base.errors import UsageError
from rlcli.base.files import RUNS, safe_name, write_atomically, write_json
from rlcli.base.trees import Tree
from rlcli.config import launch
from rlcli.config.compose import Composer
from rlcli.config.overrides import parse
from rlcli.run.folders import claimed, new_folder, refuse_if_taken
from rlcli.tracking.tracker import tracked
from rlcli.tune import verdict
from rlcli.tune.plan import continued, make_spec, worker_count
from rlcli.tune.result import StudyResult, summary
from rlcli.tune.spec import StudySpec, has_spec, parse_spec, read_spec, write_spec
from rlcli.tune.storage import StudyStorage, explaining_database_errors, open_storage
from rlcli.tune.study import Study
from rlcli.tune.supervisor import Supervisor

# The key under which a database holds the study's spec. Stored studies fix its name.
_SPEC_KEY = "brief"


def tune(tree: Tree, composer: Composer, words: Sequence[str]) -> Tree:
    """Run a study to its end. Returns what its `result.json` holds, and its `folder`."""
    spec = make_spec(tree, composer, words)
    launcher_words = _checked_launcher_words(composer, words)
    with explaining_database_errors(spec.tune), _opened(spec, tree["out"]) as study, signals.deferred():
        note(_opening_message(study))
        with tracked(study.folder, {"mlflow": study.spec.tracking["mlflow"]}, {}):
            if study.has_budget() or _stored_result(study) is None:
                (study.folder / "result.json").unlink(missing_ok=True)
                Supervisor(study, composer.config_dirs, launcher_words).run()
            result = _conclude_once(study, composer)
            print(summary(result, study.spec.baseline, study.folder), flush=True)
    return {**result, "folder": str(study.folder)}


def _checked_launcher_words(composer: Composer, words: Sequence[str]) -> list[str]:
    """The overrides for Hydra, if they choose a launcher for the workers."""
    hydra_words = [launch.safe_line(override, Marks()) for override in map(parse, words) if override.is_for_hydra]
    if not launch.names_launcher(hydra_words):
        return []
    launch.check_launcher(Composer("worker", composer.config_dirs), hydra_words)
    return hydra_words


def _folder_for(spec: StudySpec, out: object) -> Path:
    if out is not None:
        return Path(str(out)).expanduser()
    if spec.tune.study:
        return RUNS / safe_name(f"tune-{spec.tune.study}")
    return new_folder(spec.name, f"tune-{spec.baseline['algo']['name']}-{spec.baseline['env']['name']}")


@contextlib.contextmanager
def _opened(spec: StudySpec, out: object) -> Iterator[Study]:
    """A new study, or the one that the folder or the database already holds."""
    config = spec.tune
    folder = _folder_for(spec, out)
    if has_spec(folder):
        spec = continued(read_spec(folder), spec, folder)
    else:
        refuse_if_taken(folder)
    # Hosts that share a database may share the folder too.
    with contextlib.nullcontext() if config.storage else claimed(folder):
        storage = open_storage(folder, config)
        with storage.holding("claims"):
            if config.storage:
                spec = _join_database(storage, spec, folder)
            write_spec(folder, spec)
        yield Study(folder, spec, storage)


def _join_database(storage: StudyStorage, spec: StudySpec, folder: Path) -> StudySpec:
    """The spec that all hosts share: the database's, with this host's budget, or else this host's own."""
    stored = storage.read(_SPEC_KEY) or {}
    if stored:
        spec = continued(parse_spec(stored, "the database"), spec, folder)
    # The folder may hold the trials of a study of the same name in another database.
    if has_spec(folder) and read_spec(folder).identity != stored.get("identity"):
        raise UsageError(f"{folder} holds a study that this database doesn't have. Use a new out.")
    storage.write(_SPEC_KEY, spec.model_dump(mode="json"))
    return spec


def _opening_message(study: Study) -> str:
    config, baseline = study.spec.tune, study.spec.baseline
    budgets = []
    if math.isfinite(config.trial_budget):
        budgets.append(f"{config.trial_budget} trials")
    if config.time:
        budgets.append(f"{config.time} s")
    verb = "Continuing to tune" if study.trials() else "Tuning"
    lines = [
        f"{verb} {baseline['algo']['name']} on {baseline['env']['name']}: {' or '.join(budgets)}, "
        f"at {float(baseline['steps']):,.0f} steps a run, with {counted(worker_count(config), 'worker')}",
        f"  searching {', '.join(config.space)}",
        f"  folder {study.folder}",
    ]
    if config.storage:
        lines.append(f"  study {config.study} in the database")
    return "\n".join(lines)


def _stored_result(study: Study) -> StudyResult | None:
    """The study's verdict, unless it has none or has had more trials since."""
    result: StudyResult | None = study.storage.read("result")
    if result and sum(result["trials"].values()) == len(study.trials()):
        return result
    return None


def _conclude_once(study: Study, composer: Composer) -> StudyResult:
    """The first host to get here judges and publishes. The others take its result."""
    with study.storage.holding("verdict"):
        result = _stored_result(study)
        if result is None:
            _write_history(study)
            result = verdict.conclude(study, composer)
            study.storage.write("result", result)
        elif not (study.folder / "result.json").is_file():
            # The best run and the published preset are on the host that judged.
            result = {**result, "best_run": None, "published": None}
            write_json(study.folder / "result.json", result)
    return result


def _write_history(study: Study) -> None:
    """The search as rows of metrics, for the study's own MLflow run."""
    lines = []
    for index, trial in enumerate(study.trials()):
        if trial.state == TrialState.COMPLETE:
            lines.append(json.dumps({"step": index, "time": time.time(), "trial/score": trial.value}) + "\n")
    write_atomically(study.folder / "metrics.jsonl", "".join(lines))
