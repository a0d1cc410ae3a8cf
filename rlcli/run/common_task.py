"""Putting several policies on one task, while each still sees the observations that it was trained on."""

import dataclasses
from collections.abc import Iterator, Sequence

from rlcli.base.errors import RlcliError
from rlcli.base.settings import validate
from rlcli.base.trees import Tree, flatten, is_under, merge, select
from rlcli.envs.config import EnvConfig
from rlcli.envs.layout import probe
from rlcli.envs.wrappers.stack import layers_of
from rlcli.run.agent import StoredAgent
from rlcli.run.config import RunConfig
from rlcli.run.isolation import isolated
from rlcli.run.players import Player

# These keys of `env` say how a policy meets the env, so each policy keeps its own.
_OWN_KEYS = "scale_actions", "policies", "mask_method", "channels_first"
# These wrappers change what happens in an episode, and nothing of a policy's inputs, so all get the same.
_SHARED_WRAPPERS = "time_limit", "sticky_actions", "action_noise", "noop_reset", "TimeLimit", "StickyAction"


@dataclasses.dataclass(frozen=True)
class Entrant:
    name: str
    player: Player
    # The env that it was made for.
    env: EnvConfig

    @classmethod
    def of(cls, name: str, player: Player, rules_env: EnvConfig) -> "Entrant":
        return cls(name, player, player.run_config.evaluation_env() if isinstance(player, StoredAgent) else rules_env)


def changed(config: RunConfig, changes: Tree) -> RunConfig:
    """`eval.env` is folded into `env` first, so that a change to `env` wins over it."""
    return _folded(validate(RunConfig, merge(_folded(config).model_dump(mode="json"), changes)))


def _folded(config: RunConfig) -> RunConfig:
    evaluation = config.eval.model_copy(update={"env": {}})
    return config.model_copy(update={"env": config.evaluation_env(), "eval": evaluation})


def on_one_task(entrants: Sequence[Entrant], task: RunConfig, changes: Tree) -> list[RunConfig]:
    """The config with which each plays `task`, with the `changes` that a scenario or the command makes to it."""
    common = changed(task, changes)
    env_changes = merge(changes.get("env") or {}, select(changes, "eval.env") or {}, "changes")
    stacks = _stacks([entrant.env for entrant in entrants], common.env, env_changes)
    configs = []
    for entrant, wrappers in zip(entrants, stacks, strict=True):
        own = {key: getattr(entrant.env, key) for key in _OWN_KEYS if key not in env_changes}
        kwargs = _kwargs_for(entrant, common.env, select(env_changes, "kwargs") or {})
        env = common.env.model_copy(update=own | {"wrappers": wrappers, "kwargs": kwargs})
        evaluation = common.eval
        if isinstance(entrant.player, StoredAgent) and select(changes, "eval.deterministic") is None:
            evaluation = evaluation.model_copy(update={"deterministic": entrant.player.run_config.eval.deterministic})
        configs.append(common.model_copy(update={"env": env, "eval": evaluation}))
    return configs


def _in_order(env: EnvConfig) -> Tree:
    """The wrappers that an evaluation applies, in that order."""
    layers = layers_of(env.wrappers, training=False)
    return {layer.name: {k: v for k, v in env.wrappers[layer.name].items() if k != "before"} for layer in layers}


def _shared(env: EnvConfig) -> list[str]:
    layers = layers_of(env.wrappers, training=False)
    return [layer.name for layer in layers if layer.kind.replace(":", ".").rpartition(".")[2] in _SHARED_WRAPPERS]


def _stacks(envs: Sequence[EnvConfig], common: EnvConfig, env_changes: Tree) -> list[Tree]:
    if env_changes.get("wrappers", {}) is None:
        return [{} for _ in envs]
    named = env_changes.get("wrappers", {})
    shared = {name: entry for name, entry in _in_order(common).items() if name in named or name in _shared(common)}
    stacks = []
    for env in envs:
        dropped = {*named, *_shared(env)} - shared.keys()
        stacks.append({name: shared.get(name, entry) for name, entry in _in_order(env).items() if name not in dropped})
    # A wrapper that some lack goes inside all that is a policy's own, so that it does the same to each.
    alike = [name for name in stacks[0] if all(name in stack for stack in stacks)]
    return [_with_added(stack, shared, alike, list(_in_order(common))) for stack in stacks]


def _with_added(stack: Tree, shared: Tree, alike: list[str], common_order: list[str]) -> Tree:
    names = list(stack)
    for name in shared:
        if name not in names:
            earlier = common_order[: common_order.index(name)]
            inner = [other in earlier and (other in alike or other in shared) for other in names]
            names.insert([*inner, False].index(False), name)
    return {name: (stack | shared)[name] for name in names}


def _kwargs_for(entrant: Entrant, common: EnvConfig, named: Tree) -> Tree:
    """The task's arguments, apart from any that would give a trained policy other shapes than it was made for."""
    own, kwargs = entrant.env, dict(common.kwargs)
    if not isinstance(entrant.player, StoredAgent) or own.id != common.id:
        return kwargs
    for key in (own.kwargs | common.kwargs).keys() - named.keys():
        own_value, common_value = ({key: env.kwargs[key]} if key in env.kwargs else {} for env in (own, common))
        others = {name: value for name, value in own.kwargs.items() if name != key}
        if own_value != common_value and _misfits(
            entrant.player, own.model_copy(update={"kwargs": others | common_value})
        ):
            kwargs.pop(key, None)
            kwargs |= own_value
    return kwargs


def _misfits(agent: StoredAgent, env: EnvConfig) -> bool:
    try:
        with isolated():
            groups = probe(env, 0, training=False).groups
    except RlcliError:
        # Its other arguments may name files that are gone. The env that is played will show any fault that matters.
        return False
    shapes = [policy.spec.shapes() for policy in agent.policies]
    return any(group.spec.shapes() not in shapes for group in groups)


def departures(entrant: Entrant, played: EnvConfig, task: EnvConfig, changes: Tree) -> Iterator[str]:
    """Sentences on where a trained policy plays unlike its own evaluation, or unlike the others."""
    if not isinstance(entrant.player, StoredAgent):
        return
    asked = list(flatten(merge(changes.get("env") or {}, select(changes, "eval.env") or {}, "changes")))
    for name in sorted(_in_order(played).keys() - _in_order(entrant.env).keys() - set(_shared(played))):
        yield f"{entrant.name} plays through env.wrappers.{name}, which it was not trained with."
    own, now, common = map(_rules_of_play, (entrant.env, played, task))
    for key in own | now | common:
        if is_under(key, asked):
            continue
        before, value, usual = (values.get(key, "none") for values in (own, now, common))
        if value != usual:
            yield f"{entrant.name} needs its own env.{key}={value} for its spaces, and the others have {usual}."
        elif value != before:
            yield f"{entrant.name} plays with env.{key}={value}, as all do here. Its own run has {before}."


def _rules_of_play(env: EnvConfig) -> Tree:
    wrappers = {name: entry for name, entry in _in_order(env).items() if name in _shared(env)}
    sections = {"id": env.id, "kwargs": env.kwargs, "reset_options": env.reset_options, "wrappers": wrappers}
    return {key: value for key, value in flatten(sections).items() if value != {}}
