"""From `rlcli tune`'s config to a checked spec, before any trial runs."""

import secrets
import uuid
from collections.abc import Sequence

import optuna

from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.base.machine import cores
from rlcli.base.settings import Mark, validate
from rlcli.base.trees import ABSENT, Tree, difference, flatten, is_under, nest, select
from rlcli.config.compose import Composer
from rlcli.config.overrides import parse, quoted, written
from rlcli.config.sweeps import parse_range
from rlcli.config.tuning import TuneConfig
from rlcli.report.statistics import seeds_to_show_a_gain
from rlcli.run.config import RunConfig
from rlcli.run.setup import prepare
from rlcli.tuning.space import SearchSpace
from rlcli.tuning.spec import FORMAT, StudySpec
from rlcli.tuning.strategy import make_pruner, make_sampler
from rlcli.tuning.task import GAME_KEYS, scored_as

# The config groups whose options a study may choose among.
_GROUPS = "net", "wrappers", "selfplay", "callbacks"
_DRAWS_TO_FIND_A_VALID_POINT = 50


def worker_count(tune: TuneConfig) -> int:
    return cores() if tune.workers == "auto" else tune.workers


def make_spec(tree: Tree, composer: Composer, words: Sequence[str]) -> StudySpec:
    """`tree` is what `composer` made of the command line's `words`."""
    tune = _tune_config(tree, words)
    baseline = _run_config(tree)
    # With algo=auto, each composition would make the env again to choose.
    named = [*words, f"algo={quoted(tree['algo']['name'])}"]
    groups = {}
    for key, value in tune.space.items():
        span = parse_range(key, value)
        if key in _GROUPS:
            groups[key] = _group_layers(composer, named, key, span.choices, baseline)
        else:
            _check_searchable(composer, named, key, baseline)
    setup = prepare(baseline)
    if not setup.evaluator.layout.can_play:
        raise UsageError(f"{setup.config.env.name} has spaces but no step, so trials can't be scored.")
    # Every trial has the baseline's budget, whatever its own number of copies.
    baseline = setup.tree
    if setup.config.env.exclusive and tune.workers == "auto":
        tune = tune.model_copy(update={"workers": 1})
    # These are made only so that a bad option is refused now, and not in a worker.
    make_sampler(tune.sampler, seed=0)
    make_pruner(tune.pruner, evaluations=10)

    threads = setup.config.threads
    cores_per_worker = max(cores() // worker_count(tune), 1)
    if threads == "auto" and setup.hardware.threads > cores_per_worker:
        threads = cores_per_worker
    typed = tuple(key for override in map(parse, words) for key in flatten(nest(override.key, override.value)))
    return StudySpec(
        format=FORMAT,
        identity=uuid.uuid4().hex,
        name=setup.config.name,
        tracking=setup.config.tracking.model_dump(),
        tune=tune,
        baseline=baseline,
        request=composer([*words, "zoo=none"]) | {"space": tune.space, "holdout_draw": tune.holdout_draw},
        groups=groups,
        search_engine=setup.config.engine,
        threads=threads,
        typed=typed,
        left_alone=tuple(key for key in _keys_with_defaults(tree, composer) if key not in typed),
    )


def _keys_with_defaults(tree: Tree, composer: Composer) -> list[str]:
    """Those of the space, the sampler and the pruner."""
    defaults = flatten(Composer("tune", composer.config_dirs)([f"algo={quoted(tree['algo']['name'])}", "zoo=none"]))
    own = flatten({key: tree[key] or {} for key in ("space", "sampler", "pruner")})
    return [key for key, value in own.items() if key in defaults and defaults[key] == value]


def check_new_space(spec: StudySpec) -> None:
    """Refuse a space that no new study may have. One that has begun goes on with the space that it has."""
    space = SearchSpace(spec.tune.space, spec.baseline, spec.groups)
    for key, span in space.ranges.items():
        if key in GAME_KEYS:
            raise _not_searchable(key)
        if span.unused_tags:
            raise UsageError(
                f"space.{key}={spec.tune.space[key]}: the tag {span.unused_tags[0]} would do nothing. "
                "The tags are log and start, for an interval or a range."
            )
    _check_some_point_is_valid(space, spec.baseline)


def warnings_about(spec: StudySpec, space: SearchSpace) -> list[str]:
    """What the user would otherwise learn only when the study has ended."""
    tune, warnings = spec.tune, []
    needed = seeds_to_show_a_gain(tune.alpha)
    if tune.holdout_seeds < needed:
        warnings.append(f"holdout_seeds={tune.holdout_seeds} can never show a gain, which takes at least {needed}.")
    if tune.sampler["kind"] == "grid":
        trials = space.count_grid_trials(tune.sampler["points"])
        if trials > tune.trial_budget:
            warnings.append(f"the budget ends before the grid does. To cover it, give trials={trials}.")
    if tune.sampler["kind"] == "cmaes" and all(span.choices for span in space.ranges.values()):
        warnings.append("sampler=cmaes draws choices at random, and this space has nothing else.")
    return warnings


def _tune_config(tree: Tree, words: Sequence[str]) -> TuneConfig:
    values = {key: tree[key] for key in TuneConfig.model_fields}
    if values["holdout_draw"] is None:
        values["holdout_draw"] = secrets.randbits(31)
    tune = validate(TuneConfig, values | {"space": _searched_ranges(tree, words)})
    if tune.objective == "time" and tune.target is None:
        raise UsageError("objective=time needs the score to reach. Add target=SCORE.")
    if tune.objective != "time" and tune.target is not None:
        raise UsageError(f"target={tune.target:g} would have no effect. Add objective=time.")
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
) -> Tree:
    """What each of a group's options changes in the baseline."""
    if not options:
        raise UsageError(f"space.{group} takes the names of that group's files, as in choice(A, B).")
    layers: Tree = {}
    for option in options:
        config = _run_config(composer([*words, f"{group}={written(option)}"]))
        layer, stack = (
            difference(config | {"following": None}, baseline | {"following": None}),
            config["env"]["wrappers"],
        )
        if list(stack.items()) == list(baseline["env"]["wrappers"].items()):
            layers[str(option)] = layer
        else:
            # A merge would keep the baseline's order and arguments, so the stack is emptied and then written whole.
            layers[str(option)] = [layer, nest("env.wrappers", None), nest("env.wrappers", stack)]
    return layers


def _check_searchable(composer: Composer, words: Sequence[str], key: str, baseline: Tree) -> None:
    sections = RunConfig.keys_marked(Mark.SEARCHABLE)
    if select(baseline, key, ABSENT) == ABSENT:
        # Setting the key to any value makes the composer refuse a misspelt one.
        try:
            composer([*words, f"{key}=0"])
        except UsageError as error:
            raise UsageError(f"space.{key}: {error}") from None
    if key in sections or not is_under(key, sections):
        raise _not_searchable(key)


def _not_searchable(key: str) -> UsageError:
    hint = {"steps": " objective=time searches the steps.", "algo": " algo=auto searches the algorithms."}.get(key, "")
    return UsageError(f"space.{key} can't be searched: every trial must have the same task, budget and score.{hint}")


def _check_some_point_is_valid(space: SearchSpace, baseline: Tree) -> None:
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    for _ in range(_DRAWS_TO_FIND_A_VALID_POINT):
        try:
            prepare(scored_as(baseline, space.config(study.ask(space.distributions).params)))
        except trust.Untrusted:
            raise
        except UsageError as error:
            cause = error
        else:
            return
    raise UsageError(f"None of {_DRAWS_TO_FIND_A_VALID_POINT} points drawn from the space is valid. The last: {cause}")
