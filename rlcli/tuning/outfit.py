"""What only a new study works out: a space that suits its baseline, rival algorithms, costs and starting points."""

from collections.abc import Sequence

from rlcli.base import trust
from rlcli.base.console import note
from rlcli.base.errors import RunError, UsageError, suggest
from rlcli.base.trees import Tree, is_under, merge, select
from rlcli.config.auto import AUTO
from rlcli.config.compose import Composer
from rlcli.config.overrides import parse, quoted
from rlcli.run.setup import Setup, prepare
from rlcli.run.unused import dormant_keys
from rlcli.tuning.cost import Cost, calibrate
from rlcli.tuning.plan import make_spec, worker_count
from rlcli.tuning.space import SearchSpace, qualified, widened
from rlcli.tuning.spec import Rates, Rival, StudySpec
from rlcli.tuning.starts import starting_points
from rlcli.zoo.presets import task_traits

_CALIBRATION_SECONDS = 1.0
# With `algo=auto`, the time is shared out as if among this many runs' training.
_RUNS_IN_THE_TIME = 160
# The part of the time for long runs, where the others had to be shortened.
_LONG_RUNS = 0.25
# Within a `time`, a point of a default space may cost this many times the baseline.
_COST_LIMIT = 3


def outfitted(asked: StudySpec, composer: Composer, words: Sequence[str]) -> StudySpec:
    is_auto = composer.files([parse(word) for word in words]).choices["algo"] == AUTO
    setup = prepare(asked.baseline)
    tune = asked.tune.model_copy(update={"space": _suited_space(asked, setup)})
    rivals = _rivals(asked, setup, composer, words) if is_auto else {}
    if rivals and tune.sampler["kind"] == "grid":
        raise UsageError("sampler=grid can't search over algorithms. Name one, or take another sampler.")
    is_limited = bool(tune.time) and all(f"space.{key}" in asked.left_alone for key in tune.space)
    spec = asked.model_copy(
        update={
            "tune": tune,
            "rivals": rivals,
            "has_no_choice": is_auto and not rivals,
            "cost_limit": _COST_LIMIT if is_limited else None,
        }
    )
    if is_auto or tune.objective == "time":
        spec = _on_one_engine(spec)
    if is_auto or is_limited or tune.objective == "time":
        spec = _with_costs(spec, setup)
    return spec.model_copy(update={"starts": _starts(spec, setup, composer)})


def _suited_space(spec: StudySpec, setup: Setup) -> Tree:
    """Default ranges are dropped where they would do nothing, and otherwise made to hold the baseline's value."""
    useless = list(dormant_keys(setup.config, setup.learners, {}))
    if setup.config.init:
        # The policy that it starts from fixes these.
        useless += ["net", "algo.standardize_obs"]
    space = {}
    for key, written in spec.tune.space.items():
        if f"space.{key}" not in spec.left_alone:
            space[key] = written
        elif not is_under(key, useless):
            space[key] = widened(key, written, select(spec.baseline, key))
    return space or spec.tune.space


def _rivals(asked: StudySpec, setup: Setup, composer: Composer, words: Sequence[str]) -> dict[str, Rival]:
    """The other algorithms that take this env and the typed keys, and that learn from the same source."""
    rivals, known = {}, composer.library.options("algo")
    for name in asked.tune.algorithms:
        if name not in known:
            raise UsageError(f"algorithms: unknown algorithm {name}.{suggest(name, known)}")
        if name == setup.config.algo["name"]:
            continue
        own_words = [*words, f"algo={quoted(name)}"]
        try:
            spec = make_spec(composer(own_words), composer, own_words)
            own = prepare(spec.baseline)
        except trust.Untrusted:
            raise
        except UsageError as error:
            if "algorithms" in asked.typed:
                note(f"{name} is left out of the search. {error}")
            continue
        if own.learners[0].is_offline == setup.learners[0].is_offline:
            rivals[name] = Rival(baseline=spec.baseline, space=_suited_space(spec, own), groups=spec.groups)
    return rivals


def _on_one_engine(spec: StudySpec) -> StudySpec:
    """For runs that are sized by their cost. `auto` would leave the short ones eager, and so far dearer than that."""
    if spec.baseline["engine"] != "auto":
        return spec
    change = {"engine": "fastest"}
    rivals = {
        name: rival.model_copy(update={"baseline": merge(rival.baseline, change)})
        for name, rival in spec.rivals.items()
    }
    return spec.model_copy(update={"baseline": merge(spec.baseline, change), "rivals": rivals})


def _with_costs(spec: StudySpec, setup: Setup) -> StudySpec:
    tune, algo = spec.tune, setup.config.algo["name"]

    def rates_of(tree: Tree) -> Rates:
        seconds = min(_CALIBRATION_SECONDS, tune.time / 200) if tune.time else _CALIBRATION_SECONDS
        return calibrate(spec.on_a_worker(tree), seconds)

    rates, rivals = {algo: rates_of(spec.baseline)}, {}
    for name, rival in spec.rivals.items():
        try:
            rates[name], rivals[name] = rates_of(rival.baseline), rival
        except RunError as error:
            note(f"{name} is left out of the search. {error}")
    cost, steps = Cost.of(setup, rates[algo]), setup.config.steps
    has_equal_costs = spec.is_auto and "steps" not in spec.typed
    long_run_cost = 0.0
    if has_equal_costs and tune.time:
        steps = min(steps, cost.steps_within(tune.time * worker_count(tune) / _RUNS_IN_THE_TIME))
        if steps < setup.config.steps and tune.target is None:
            # There are two, which take turns if they must share a worker.
            long_run_cost = _LONG_RUNS * tune.time * min(worker_count(tune), 2) / 2
    return spec.model_copy(
        update={
            "baseline": merge(spec.baseline, {"steps": steps}),
            "rivals": rivals,
            "has_no_choice": spec.is_auto and not rivals,
            "rates": rates,
            "baseline_cost": cost.seconds(steps),
            "has_equal_costs": has_equal_costs,
            "is_shortened": steps < setup.config.steps,
            "long_run_cost": long_run_cost,
        }
    )


def _starts(spec: StudySpec, setup: Setup, composer: Composer) -> dict[str, Tree]:
    """Each rival as it comes, and then the presets of similar tasks. A grid has its own order."""
    if spec.tune.sampler["kind"] == "grid":
        return {}
    starts = {}
    for name, rival in spec.rivals.items():
        starts[name] = qualified(name, SearchSpace(rival.space, rival.baseline, rival.groups).baseline_point())
    space, task = SearchSpace(spec.tune.space, spec.baseline, spec.groups), task_traits(setup.layout, setup.config.net)
    for name, point in starting_points(space, spec.baseline, task, composer, spec.tune.starts).items():
        starts[name] = qualified(spec.baseline["algo"]["name"], point) if spec.rivals else point
    return starts
