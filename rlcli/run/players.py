"""Whatever a REF can name to play episodes: a trained agent, chance, or a user's function."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from rlcli.base.errors import UsageError
from rlcli.base.instantiate import locate_callable
from rlcli.data.actors import random_action
from rlcli.run import refs
from rlcli.run.agent import StoredAgent
from rlcli.run.human import ask_human


@dataclasses.dataclass(frozen=True)
class Rule:
    """A policy that is a function, with the REF that named it."""

    name: str
    function: Callable[..., object]


Player = StoredAgent | Rule
RANDOM = Rule("random", random_action)


def player_at(ref: str, where: str) -> Player:
    """`where` is the key that holds the REF, for messages. A folder of that very name comes before a function."""
    if refs.names_function(ref) and not refs.holds_policy(Path(ref)):
        return _rule(ref, where)
    return StoredAgent.at(ref)


def opponent_at(ref: str) -> Player:
    if ref == "human":
        return Rule(ref, ask_human)
    if refs.names_function(ref):
        return _rule(ref, "eval.opponent")
    try:
        return StoredAgent.at(ref)
    except UsageError as error:
        raise UsageError(f"eval.opponent should be random, human, module:function or a REF, but {error}") from None


def _rule(ref: str, where: str) -> Rule:
    return RANDOM if ref == RANDOM.name else Rule(ref, locate_callable(ref, where))
