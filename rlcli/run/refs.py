"""From a REF to a checkpoint on this disk."""

import contextlib
import re
from pathlib import Path

from rlcli.base.console import note
from rlcli.base.errors import UsageError, suggest
from rlcli.base.files import RUNS, read_json, safe_name, shipped
from rlcli.run.folders import find_runs, holds_run, last_checkpoint
from rlcli.run.storage import current


def is_tracked(ref: str) -> bool:
    is_run_id = re.fullmatch(r"[0-9a-f]{32}", ref) is not None and not Path(ref).exists()
    return ref.startswith(("models:/", "runs:/")) or is_run_id


def names_function(ref: str) -> bool:
    """Whether it is `random`, or has the form `module:function`."""
    module, colon, function = ref.partition(":")
    is_import_path = all(part.isidentifier() for part in (*module.split("."), *function.split(".")))
    return ref == "random" or (bool(colon) and is_import_path)


def holds_policy(folder: Path) -> bool:
    return holds_run(folder) or (folder / "checkpoint.json").is_file()


def locate_ref(ref: str) -> Path:
    """The run folder or checkpoint folder that `ref` names, fetched from MLflow if need be."""
    if is_tracked(ref):
        from rlcli.tracking.fetch import fetch

        return fetch(ref)
    folder = current(Path(ref).expanduser())
    if (folder / "study.yaml").is_file() and (folder / "result.json").is_file():
        result = read_json(folder / "result.json")
        if not result["best_run"]:
            raise UsageError(f"The winner of {ref} is with the worker that concluded it, on {result['concluded_on']}.")
        return folder / result["best_run"]
    if holds_policy(folder):
        return folder
    if names_function(ref):
        raise UsageError(f"{ref} is a function, which can be played but has no weights. This needs a trained policy.")
    problem = "holds no run or checkpoint" if folder.exists() else "doesn't exist"
    raise UsageError(f"run={ref} {problem}.{suggest(ref, find_runs()[-5:])}")


def checkpoint_in(folder: Path) -> Path:
    if not holds_run(folder):
        return folder
    for checkpoint in (last_checkpoint(folder), current(folder / "checkpoints" / "best")):
        if checkpoint.is_dir():
            return checkpoint
    raise UsageError(f"{folder} has no checkpoint yet.")


def shipped_agents() -> list[Path]:
    """Pong first, then the default algorithm's: a command that names too little takes the first that fits."""
    folders = shipped("zoo").glob("*/*/")
    return sorted(folders, key=lambda folder: (folder.name != "pong_atari", folder.parent.name != "ppo", folder))


def choose(ref: object, algo: object, env: object) -> Path:
    """`ref` if there is one; or else the newest run of `algo` and `env`, or the agent that the zoo ships."""
    if ref is not None:
        if algo is not None or env is not None:
            raise UsageError("Give either run=, or algo= and env=. To change the run's env, use env.* overrides.")
        return locate_ref(str(ref))
    wanted = {key: str(value) for key, value in (("algo", algo), ("env", env)) if value is not None}
    seen = set()
    for kind, folders in (("newest run", reversed(find_runs())), ("zoo's agent", shipped_agents())):
        for folder in folders:
            with contextlib.suppress(UsageError, KeyError):
                config = read_json(checkpoint_in(folder) / "checkpoint.json")["config"]
                seen.add(f"algo={config['algo']['name']} env={config['env']['name']}")
                if all(
                    safe_name(config[key]["name"]).lower() == safe_name(name).lower() for key, name in wanted.items()
                ):
                    note(f"Using the {kind}: {folder}")
                    return folder
    words = " ".join(f"{key}={name}" for key, name in wanted.items())
    raise UsageError(
        f"Found no trained agent{' for ' + words if words else ''} under {RUNS}/ or in the zoo."
        f"{suggest(words, sorted(seen))} Train one: rlcli train {words}"
    )
