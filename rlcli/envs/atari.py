"""An ALE game, one frame a step, whose seeded reset doesn't reload the ROM."""

from typing import Any

import ale_py
import gymnasium

from rlcli.base.errors import UsageError, suggest
from rlcli.envs.apis import ResetOptions


class Atari(ale_py.AtariEnv):
    """Every episode restores the same start state. The wrapper stack draws no-ops and sticky actions from the seed."""

    metadata = {**ale_py.AtariEnv.metadata, "render_fps": 60}  # noqa: RUF012

    def __init__(self, game: str, **kwargs: Any) -> None:
        # Names match whatever their case and underscores.
        games = {known.replace("_", ""): known for known in ale_py.roms.get_all_rom_ids()}
        rom = games.get(game.lower().replace("_", ""))
        if rom is None:
            raise UsageError(f"env.kwargs.game: unknown Atari game {game}.{suggest(game, games.values())}")
        if kwargs.pop("repeat_action_probability", 0):
            raise UsageError("Turn sticky actions on with env.wrappers.sticky_actions.probability, not in env.kwargs.")
        # ALE otherwise prints a banner as each copy is made.
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        kwargs.setdefault("frameskip", 1)
        super().__init__(rom, repeat_action_probability=0.0, **kwargs)
        self.seed_game(0)
        self.load_game()
        self.ale.reset_game()
        self._start_state = self.ale.cloneState(include_rng=True)
        # A saved state doesn't hold the screen.
        self._first_observation = self._get_obs()

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[Any, Any]:
        gymnasium.Env.reset(self, seed=seed)
        self.ale.restoreState(self._start_state)
        return self._first_observation.copy(), self._get_info()
