"""From `rlcli tune`'s config to a checked brief, before any trial runs."""

import uuid
from collections.abc import Sequence
from pathlib import Path

import optuna

from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.base.files import to_yaml, write_atomically
from rlcli.base.machine import cores
from rlcli.base.settings import validate
from rlcli.base.trees import Tree, difference, flatten
from rlcli.config.compose import Composer
from rlcli.config.overrides import parse, written
from rlcli.config.reading import read_yaml
from rlcli.config.sweeps import parse_range
from rlcli.config.tuning import TuneConfig
from rlcli.run.agent import with_later_keys
from rlcli.run.setup import prepare
from rlcli.tune.config import FORMAT, Brief
from rlcli.tune.space import Space
from rlcli.tune.strategy import make_pruner, make_sampler

_GROUPS = "net", "wrappers", "selfplay", "callbacks"
_SEARCHABLE = "algo.", "net.", "env.", "selfplay.", "callbacks."
# What may differ when a study is continued.
_ADJUSTABLE = "trials", "time", "workers", "publish", "out", "storage", "env.workers", "log.", "tracking."
_DRAWS_TO_FIND_A_VALID_POINT = 50


def run_part(tree: Tree) -> Tree:
    return {key: value for key, value in tree.items() if key not in TuneConfig.model_fields} | {"out": None}


def worker_count(tune: TuneConfig) -> int:
    return cores() if tune.workers == "auto" else tune.workers


def make_brief(tree: Tree, composer: Composer, words: Sequence[str]) -> Brief:
    tune = validate(TuneConfig, {key: tree[key] for key in TuneConfig.model_fields} | {"space": _space(tree, words)})
    if tune.study and not tune.storage:
        raise UsageError("study names a study in a database. Give storage too, or name the folder with out.")
    if tune.storage and not tune.study:
        name = "-".join(filter(None, [str(tree["name"] or ""), tree["algo"]["name"], tree["env"]["name"]]))
        tune = tune.model_copy(update={"study": name})
    baseline, groups = run_part(tree), {}
    for key, value in tune.space.items():
        span = parse_range(key, value)
        if key in _GROUPS:
            options = {str(o): run_part(composer([*words, f"{key}={written(o)}"])) for o in span.choices}
            groups[key] = {option: difference(config, baseline) for option, config in options.items()}
            continue
        _check_key(composer, words, key)
        if not key.startswith(_SEARCHABLE):
            raise UsageError(f"space.{key} can't be searched: every trial must have the same task, budget and score.")
    space, setup = Space(tune.space, baseline, groups), prepare(baseline)
    make_sampler(tune.sampler, 0)
    make_pruner(tune.pruner, 10)
    _find_a_valid_point(space)
    workers = worker_count(tune)
    share = max(cores() // workers, 1)
    return Brief(
        format=FORMAT,
        identity=uuid.uuid4().hex,
        name=setup.config.name,
        tracking=setup.config.tracking.model_dump(),
        tune=tune,
        baseline=baseline,
        request=composer([*words, "zoo=none"]) | {"space": tune.space},
        groups=groups,
        search_engine=setup.config.engine,
        threads=share if setup.config.threads == "auto" and setup.hardware.threads > share else setup.config.threads,
    )


def _space(tree: Tree, words: Sequence[str]) -> Tree:
    """A key that the command line sets is fixed, unless it also gives that key a range."""
    named = {parse(word).key for word in words}
    space = {
        key: value
        for key, value in (tree["space"] or {}).items()
        if value is not None and (key not in named or f"space.{key}" in named)
    }
    if not space:
        raise UsageError("The search space is empty. Add to it, as in '+space.algo.gamma=interval(0.9,0.999)'.")
    return space


def _check_key(composer: Composer, words: Sequence[str], key: str) -> None:
    try:
        composer([*words, f"{key}=0"] if key not in ("algo", "env") else words)
    except UsageError as error:
        raise UsageError(f"space.{key}: {error}") from None


def _find_a_valid_point(space: Space) -> None:
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    for _ in range(_DRAWS_TO_FIND_A_VALID_POINT):
        try:
            prepare(space.config(study.ask(space.distributions).params))
        except UsageError as error:
            cause = error
        else:
            return
    raise UsageError(f"None of {_DRAWS_TO_FIND_A_VALID_POINT} points drawn from the space is valid. The last: {cause}")


def stored_brief(stored: Tree, place: object) -> Brief:
    if stored.get("format", 0) > FORMAT:
        raise UsageError(f"The study in {place} is in a newer format. Upgrade rlcli.")
    return validate(Brief, stored)


def read_brief(folder: Path) -> Brief:
    return stored_brief(read_yaml(folder / "study.yaml"), folder)


def write_brief(folder: Path, brief: Brief) -> None:
    trust.vouch_for(brief.model_dump(mode="json"))
    write_atomically(folder / "study.yaml", to_yaml(brief.model_dump(mode="json")))


def continued(stored: Brief, asked: Brief, folder: Path) -> Brief:
    """The stored brief with the new budget. Its baseline stays, even though the study may since have published."""
    before = with_later_keys(stored.request, asked.request)
    changed = [key for key in flatten(difference(asked.request, before)) if not key.startswith(_ADJUSTABLE)]
    if changed := [part for part in ("algo", "env") if f"{part}.name" in changed] or changed:
        place, key = (stored.tune.study, "study") if stored.tune.storage else (f"in {folder}", "out")
        raise UsageError(f"The study {place} was made with another {', '.join(changed)}. Use a new {key}.")
    if bool(stored.tune.storage) != bool(asked.tune.storage):
        raise UsageError(f"The study in {folder} was made with another storage. Use a new out.")
    trust.check(stored.model_dump(mode="json"), f"The study in {folder}", asked.model_dump(mode="json"))
    budget = {key: getattr(asked.tune, key) for key in ("trials", "time", "workers", "publish", "storage")}
    return stored.model_copy(update={"tune": stored.tune.model_copy(update=budget), "tracking": asked.tracking})
