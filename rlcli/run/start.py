"""Starting a run in a folder, new or resumed."""

import contextlib
import dataclasses
from collections.abc import Mapping
from pathlib import Path

from rlcli.base import signals, trust
from rlcli.base.cluster import check_reachable
from rlcli.base.console import note, note_once
from rlcli.base.credentials import references
from rlcli.base.errors import RlcliError, RunError, UsageError, explain
from rlcli.base.files import read_json, to_yaml, write_atomically, write_json
from rlcli.base.state import State
from rlcli.base.trees import Tree, difference, flatten, merge
from rlcli.engine.compiler import compiler
from rlcli.envs.repeatability import wrapper_warning
from rlcli.run.agent import FORMAT, StoredAgent, digest, read_header, with_later_keys
from rlcli.run.callbacks import Callback, StopOnPlateau
from rlcli.run.changes import (
    DERIVED_KEYS,
    are_scored_alike,
    history_after,
    refuse_changes,
    schedule_jumps,
    why_a_repeat_differs,
)
from rlcli.run.evaluation import Result
from rlcli.run.folders import claimed, holds_run, last_checkpoint, new_folder, refuse_if_taken
from rlcli.run.isolation import isolated
from rlcli.run.loop import Run
from rlcli.run.messages import closing, opening
from rlcli.run.progress import Progress
from rlcli.run.setup import Setup, prepare
from rlcli.run.storage import read_state
from rlcli.tracking.ending import drop_result
from rlcli.tracking.tracker import tracked

# A finished run may be resumed with these keys changed, and then does nothing.
_NO_REQUESTS = {"steps", *DERIVED_KEYS}


def start(tree: Tree, extra: Mapping[str, Callback] | None = None, tags: Mapping[str, str] | None = None) -> Result:
    """Train a new run. The result also holds its `folder`."""
    setup = prepare(tree | {"history": []})
    config = setup.config
    if tree.get("history"):
        setup.warnings.append(why_a_repeat_differs(tree["history"]))
    if config.remote.actors:
        check_reachable(config.remote.address)
    label = f"{config.algo['name']}-{config.env.name}"
    folder = Path(str(tree["out"])).expanduser() if tree["out"] is not None else new_folder(config.name, label)
    refuse_if_taken(folder)
    with claimed(folder):
        refuse_if_taken(folder)
        return _execute(setup, folder, None, extra or {}, tags or {})


def resume(
    folder: Path,
    stored: Tree,
    changes: Tree,
    extra: Mapping[str, Callback] | None = None,
    tags: Mapping[str, str] | None = None,
) -> Result:
    """Continue the run in `folder`, whose config.yaml holds `stored`."""
    with claimed(folder):
        checkpoint = last_checkpoint(folder)
        header: Tree = read_header(checkpoint) if checkpoint.is_dir() else {"config": stored, "steps": 0}
        trust.admit(stored, folder / "config.yaml")
        header["config"] = with_later_keys(header["config"], header["config"])
        tree = merge(with_later_keys(stored, header["config"]), changes)
        refuse_changes(tree, header["config"])
        setup = prepare(tree, is_resumed=header["steps"] > 0)
        config, done = setup.config, header["steps"]
        if done and bool(config.remote.actors) != bool(header["config"]["remote"]["actors"]):
            raise UsageError("remote.actors can change when a run is resumed, but not from or to 0.")
        if done and config.env.n_envs != header["config"]["env"]["n_envs"]:
            raise UsageError("A resume can't change the number of env copies, as env.exclusive or the env now would.")
        if config.steps < min(done, header["config"]["steps"]):
            raise UsageError(f"steps={config.steps} is the new total, but the run has already taken {done}.")
        is_extended = config.steps > done and ("steps" in changes or "callbacks" in changes)
        if (folder / "result.json").is_file() and not is_extended:
            if unused := flatten(difference(config.model_dump(mode="json"), header["config"])).keys() - _NO_REQUESTS:
                raise UsageError(f"{folder} has finished, so {', '.join(unused)} would do nothing. Raise steps too.")
            if "stage" not in (tags or {}):
                # A study's runs are not the user's to extend.
                note(f"{folder} has finished. To train it further, give a larger total: steps=N")
            with tracked(folder, config.tracking.model_dump(), tags or {}):
                return read_json(folder / "result.json") | {"folder": str(folder)}
        state = read_state(checkpoint / "training") if done else None
        if state:
            # Checks the weights against their hash.
            StoredAgent.load(checkpoint)
            # What `auto` meant at the start still holds, even for a longer run.
            kept = {key: value for key, value in state["hardware"].items() if _still_holds(key, value, setup)}
            setup.hardware = dataclasses.replace(setup.hardware, **kept)
            if is_extended:
                state["run"]["stop_reason"] = None
            _note_changes(setup, state, header["config"], done)
        return _execute(setup, folder, state, extra or {}, tags or {})


def start_or_resume(
    tree: Tree,
    extra: Mapping[str, Callback] | None = None,
    tags: Mapping[str, str] | None = None,
    to_its_end: bool = False,
) -> Result:
    """For jobs that may be launched again: `out` is theirs, whatever state it is in.

    With `to_its_end`, a run that a callback stopped goes on.
    """
    folder = Path(tree["out"])
    if not holds_run(folder):
        return start(tree, extra, tags)
    own = prepare(tree, is_resumed=True).config.model_dump(mode="json")
    return resume(folder, own, {"steps": own["steps"]} if to_its_end else {}, extra, tags)


def _still_holds(key: str, value: object, setup: Setup) -> bool:
    """Whether a resume keeps what `auto` chose for this key. The device is chosen anew."""
    is_possible = key != "device" and (value != "native" or compiler() is not None)
    return getattr(setup.config, key) in ("auto", "fastest") and is_possible


def _note_changes(setup: Setup, state: State, before: Tree, step: int) -> None:
    now = setup.config.model_dump(mode="json")
    setup.config = setup.config.model_copy(update={"history": history_after(before, now, step)})
    setup.evaluator.agent.run_config = setup.config
    if jumps := schedule_jumps(before, now, step):
        setup.warnings.append(jumps)
    if not are_scored_alike(before, now):
        note("The evaluation's task or episodes have changed, so the best score starts anew.")
        state["run"]["best"] = None
        for name, callback in setup.callbacks.items():
            if isinstance(callback, StopOnPlateau):
                state["callbacks"].pop(name, None)


def _execute(
    setup: Setup, folder: Path, state: State | None, extra: Mapping[str, Callback], tags: Mapping[str, str]
) -> Result:
    config = setup.config
    for warning in setup.warnings:
        note(f"Warning: {warning}")
    if caveat := setup.learners[0].caveat:
        note(f"Warning: {caveat}, so a resume won't be exact.")
    if config.env.replay_on_resume:
        with isolated():
            if lasting := wrapper_warning(config.training_env(), setup.layout, config.seed):
                note(f"Warning: {lasting}")
    for key, variable in references(config.model_dump(exclude={"overrides"})):
        note_once(
            f"{key} is taken for a credential, and stays out of all files. Later commands read it from the "
            f"environment variable {variable}, and runs that differ in it count as one task. "
            f"If it is no secret, train with reveal=[{key}]."
        )
    setup.callbacks |= extra
    try:
        with signals.deferred(), contextlib.closing(Run(setup, folder)) as run:
            progress = Progress(run)
            if config.log.progress:
                run.callbacks["_progress"] = progress
            untrained = _parameters_digest(run)
            if state:
                run.state.load_state_dict(state)
            trust.vouch_for(config.model_dump(mode="json"))
            write_atomically(folder / "config.yaml", to_yaml(config.model_dump(mode="json")))
            drop_result(folder)
            if config.log.progress:
                note(opening(run))
            with tracked(folder, config.tracking.model_dump(), tags), contextlib.closing(progress):
                result = _trained(run)
                progress.close()
                if untrained and untrained == _parameters_digest(run):
                    note(f"Warning: {_why_untrained(run)}")
                if config.log.progress:
                    print(closing(run, result), flush=True)
    except OSError as error:
        raise RunError(f"Can't write in {folder}: {error.strerror or error}. The last checkpoint stands.") from error
    return result | {"folder": str(folder)}


def _parameters_digest(run: Run) -> str | None:
    """Of what updates change. Running statistics move without them."""
    parameters = [parameter for learner in run.learners for parameter in learner.policy.parameters()]
    arrays = {str(index): parameter.detach().cpu().numpy() for index, parameter in enumerate(parameters)}
    return digest(arrays) if arrays else None


def _why_untrained(run: Run) -> str:
    first_update = run.config.algo.get("learning_starts", 0)
    cause = f" Updates begin after algo.learning_starts={first_update} steps." if first_update > run.steps else ""
    return f"no update changed the policy, so nothing was learned.{cause}"


def _trained(run: Run) -> Result:
    try:
        run.train()
        return _write_result(run)
    except (RlcliError, OSError):
        raise
    except Exception as error:
        raise RunError(f"At step {run.steps}, training failed. {explain(error)}") from error


def _write_result(run: Run) -> Result:
    status = run.status
    result = {
        "format": FORMAT,
        **(status.evaluation or {"return_mean": None, "metric": run.config.eval.metric, "score": None}),
        "steps": run.steps,
        "train_seconds": status.train_seconds,
        "seconds": run.seconds,
        **dataclasses.asdict(run.hardware),
        "engine": run.engine.outcome,
        "weights_sha256": digest(run.agent.weights()),
        "exact": status.exact,
        "inexact_reason": status.inexact_reason,
        "stop_reason": status.stop_reason,
        "best": status.best,
    }
    write_json(run.folder / "result.json", result)
    return result
