"""Saving one copy through its env's `state_dict()`, with the wrappers around it, so that a resume needs no replay."""

import contextlib

from rlcli.base.state import Checkpointed, State
from rlcli.envs.snapshots import Unsavable, layers_of, offers_state, pack
from rlcli.envs.wrappers.stack import Stack

# The modules whose wrappers keep all that they remember in plain attributes.
_PLAIN_WRAPPERS = "rlcli.", "gymnasium.wrappers.common", "pettingzoo.utils.wrappers."


class _Attributes:
    """A wrapper as a part of a checkpoint. What is not plain data, such as a space, is the same in a new one."""

    def __init__(self, wrapper: object) -> None:
        self._attributes = vars(wrapper)

    def state_dict(self) -> State:
        state = {}
        for name, value in self._attributes.items():
            with contextlib.suppress(Unsavable):
                pack(value)
                state[name] = value
        return state

    def load_state_dict(self, state: State) -> None:
        self._attributes.update(state)


def saved_layers(stack: Stack) -> list[Checkpointed]:
    """All that holds the copy's state. It is empty if the env, or a third party's wrapper, offers none."""
    *wrappers, env = layers_of(stack.env)
    # A torch module has these methods for its weights, whatever else it keeps.
    if not offers_state(env) or env.state_dict.__module__.startswith("torch."):
        return []
    layers: list[Checkpointed] = [env]
    for wrapper in wrappers:
        if offers_state(wrapper):
            layers.append(wrapper)
        elif type(wrapper).__module__.startswith(_PLAIN_WRAPPERS):
            layers.append(_Attributes(wrapper))
        else:
            return []
    built_in = [wrapper for stage in stack.stages if not stage.layer.is_third_party for wrapper in stage.wrappers]
    return [*layers, *map(_Attributes, [*stack.statistics.values(), *built_in]), *stack.info_statistics.values()]
