"""From `rlcli tune`'s config to a checked spec, before any trial runs."""

import uuid
from collections.abc import Sequence
from pathlib import Path

import optuna

from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.base.machine import cores
from rlcli.base.settings import Mark, validate
from rlcli.base.trees import Tree, difference, flatten, is_under
from rlcli.config.compose import Composer
from rlcli.config.overrides import parse, written
from rlcli.config.sweeps import parse_range
from rlcli.config.tuning import TuneConfig
from rlcli.run.agent import with_later_keys
from rlcli.run.config import RunConfig
from rlcli.run.setup import prepare
from rlcli.tune.space import SearchSpace
from rlcli.tune.spec import FORMAT, StudySpec
from rlcli.tune.strategy import make_pruner, make_sampler

# The config groups whose options a study may choose among.
_GROUPS = "net", "wrappers", "selfplay", "callbacks"
_DRAWS_TO_FIND_A_VALID_POINT = 50


def worker_count(tune: TuneConfig) -> int:
    return cores() if tune.workers == "auto" else tune.workers


def make_spec(tree: Tree, composer: Composer, words: Sequence[str]) -> StudySpec:
    """`tree` is what `composer` made of the command line's `words`."""
    tune = _tune_config(tree, words)
    baseline = _run_config(tree)
    groups = {}
    for key, value in tune.space.items():
        span = parse_range(key, value)
        if key in _GROUPS:
            groups[key] = _group_layers(composer, words, key, span.choices, baseline)
        else:
            _check_searchable(composer, words, key)
    space = SearchSpace(tune.space, baseline, groups)
    setup = prepare(baseline)
    # These are made only so that a bad option is refused now, and not in a worker.
    make_sampler(tune.sampler, seed=0)
    make_pruner(tune.pruner, evaluations=10)
    _check_some_point_is_valid(space)

    threads = setup.config.threads
    cores_per_worker = max(cores() // worker_count(tune), 1)
    if threads == "auto" and setup.hardware.threads > cores_per_worker:
        threads = cores_per_worker
    return StudySpec(
        format=FORMAT,
        identity=uuid.uuid4().hex,
        name=setup.config.name,
        tracking=setup.config.tracking.model_dump(),
        tune=tune,
        baseline=baseline,
        request=composer([*words, "zoo=none"]) | {"space": tune.space},
        groups=groups,
        search_engine=setup.config.engine,
        threads=threads,
    )


def _tune_config(tree: Tree, words: Sequence[str]) -> TuneConfig:
    values = {key: tree[key] for key in TuneConfig.model_fields}
    tune = validate(TuneConfig, values | {"space": _searched_ranges(tree, words)})
    if tune.study and not tune.storage:
        raise UsageError("study names a study in a database. Give storage too, or name the folder with out.")
    if tune.storage and not tune.study:
        parts = [str(tree["name"] or ""), tree["algo"]["name"], tree["env"]["name"]]
        return tune.model_copy(update={"study": "-".join(part for part in parts if part)})
    return tune


def _run_config(tree: Tree) -> Tree:
    """The keys that belong to a run. `out` names the study's folder, so a run doesn't inherit it."""
    return {key: value for key, value in tree.items() if key not in TuneConfig.model_fields} | {"out": None}


def _searched_ranges(tree: Tree, words: Sequence[str]) -> Tree:
    """A key that the command line sets is fixed, unless it also gives that key a range."""
    typed = {parse(word).key for word in words}
    ranges = {}
    for key, value in (tree["space"] or {}).items():
        is_fixed = key in typed and f"space.{key}" not in typed
        if value is not None and not is_fixed:
            ranges[key] = value
    if not ranges:
        raise UsageError("The search space is empty. Add to it, as in '+space.algo.gamma=interval(0.9,0.999)'.")
    return ranges


def _group_layers(
    composer: Composer, words: Sequence[str], group: str, options: Sequence[object], baseline: Tree
) -> dict[str, Tree]:
    """What each of a group's options changes in the baseline."""
    layers = {}
    for option in options:
        config = _run_config(composer([*words, f"{group}={written(option)}"]))
        layers[str(option)] = difference(config, baseline)
    return layers


def _check_searchable(composer: Composer, words: Sequence[str], key: str) -> None:
    sections = RunConfig.keys_marked(Mark.SEARCHABLE)
    is_whole_section = key in sections
    if not is_whole_section:
        # Setting the key to any value makes the composer refuse a misspelt one.
        try:
            composer([*words, f"{key}=0"])
        except UsageError as error:
            raise UsageError(f"space.{key}: {error}") from None
    if is_whole_section or not is_under(key, sections):
        raise UsageError(f"space.{key} can't be searched: every trial must have the same task, budget and score.")


def _check_some_point_is_valid(space: SearchSpace) -> None:
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    for _ in range(_DRAWS_TO_FIND_A_VALID_POINT):
        try:
            prepare(space.config(study.ask(space.distributions).params))
        except UsageError as error:
            cause = error
        else:
            return
    raise UsageError(f"None of {_DRAWS_TO_FIND_A_VALID_POINT} points drawn from the space is valid. The last: {cause}")


def continued(stored: StudySpec, asked: StudySpec, folder: Path) -> StudySpec:
    """The stored spec with the new budget. Its baseline stays, even though the study may since have published."""
    if changed := ", ".join(_forbidden_changes(stored, asked)):
        if stored.tune.storage:
            raise UsageError(f"The study {stored.tune.study} was made with another {changed}. Use a new study.")
        raise UsageError(f"The study in {folder} was made with another {changed}. Use a new out.")
    if bool(stored.tune.storage) != bool(asked.tune.storage):
        raise UsageError(f"The study in {folder} was made with another storage. Use a new out.")
    trust.admit(stored.model_dump(mode="json"), f"The study in {folder}")
    adjusted = {key: getattr(asked.tune, key) for key in TuneConfig.keys_marked(Mark.ADJUSTABLE)}
    return stored.model_copy(update={"tune": stored.tune.model_copy(update=adjusted), "tracking": asked.tracking})


def _forbidden_changes(stored: StudySpec, asked: StudySpec) -> list[str]:
    """The keys in which two requests differ, apart from those that a continued study may change."""
    allowed = TuneConfig.keys_marked(Mark.ADJUSTABLE) + RunConfig.keys_marked(Mark.INCIDENTAL)
    before = with_later_keys(stored.request, asked.request)
    changed = [key for key in flatten(difference(asked.request, before)) if not is_under(key, allowed)]
    # Another algorithm or env changes many keys at once, and naming it says more than listing them.
    replaced = [group for group in ("algo", "env") if f"{group}.name" in changed]
    return replaced or changed
