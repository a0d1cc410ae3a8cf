"""An env whose episodes differ by seed and by day, and rules whose returns on it are known."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Market(gym.Env):
    """Pays price times action for four steps. The price is `level` times the day, which a seed or an option picks."""

    def __init__(self, level=1.0, window=1, limit=7.0, country="DE"):
        self.level, self.window, self.country = level, window, country
        self.observation_space = spaces.Box(0, 1000 * level, (window,))
        self.action_space = spaces.Box(-3.0, limit, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day, self.time = (options or {}).get("day", int(self.np_random.integers(1, 1000))), 0
        return self.see(), {"fee": 100.0}

    def see(self):
        return np.full(self.window, self.level * self.day, np.float32)

    def step(self, action):
        self.time += 1
        info = {"day": self.day, "fee": float(self.time), "country": self.country, "traded": bool(action[0])}
        if self.time == 2:
            info["rare"] = 5
        return self.see(), self.level * self.day * float(action[0]), self.time == 4, False, info

    def state_dict(self):
        return {"day": self.day, "time": self.time}

    def load_state_dict(self, state):
        vars(self).update(state)


def markets(num_envs, mode="SameStep"):
    return gym.vector.SyncVectorEnv([Market] * num_envs, autoreset_mode=mode)


def hold(observation):
    return [0]


def sell(observation):
    assert observation.shape == (1,), "a rule sees the env's own observations"
    return [1]


def sell_late(observation, step):
    return [2 * (step == 3)]


class _Counting:
    calls = 0

    def __call__(self, observation, step):
        self.calls = self.calls + 1 if step else 1
        return [self.calls]


counting = _Counting()
