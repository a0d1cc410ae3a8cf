"""A person at the terminal as an opponent."""

import numpy as np
from gymnasium import spaces

from rlcli.base.errors import UsageError
from rlcli.envs.spaces import Spec


def _drawn(observation: object) -> str:
    """A board of one plane per player as a grid, and anything else as it is."""
    board = np.asarray(observation.get("observation") if isinstance(observation, dict) else observation)
    if board.ndim != 3 or board.shape[2] != 2 or max(board.shape) > 20:
        return str(observation)
    symbols = np.select([board[..., 0] != 0, board[..., 1] != 0], ["X", "O"], ".")
    rows = [" ".join(row) for row in symbols]
    return "\n".join([*rows, "You are X."])


def ask_human(observation: object, agent: object, mask: np.ndarray | None, spec: Spec) -> int:
    space = spec.action_space
    if not isinstance(space, spaces.Discrete):
        raise UsageError("eval.opponent=human needs a game with Discrete actions.")
    legal = [str(space.start + index) for index in range(space.n) if mask is None or mask[index]]
    print(f"\n{_drawn(observation)}")
    try:
        while (move := input(f"{agent}, your move ({', '.join(legal)}): ").strip()) not in legal:
            print(f"{move!r} is not a legal move.")
    except EOFError:
        raise UsageError("The input ended before the game did.") from None
    return int(move)
