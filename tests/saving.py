"""Envs that offer `state_dict()` and `load_state_dict()`."""

import gymnasium
import numpy as np
import torch
from pettingzoo import ParallelEnv

# Gymnasium's own. Importing RL Zoo, as other tests do, puts a subclass in its place.
TimeLimit = next(kind for kind in gymnasium.wrappers.TimeLimit.__mro__ if kind.__module__.startswith("gymnasium."))


class Drift(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,))
    action_space = gymnasium.spaces.Discrete(2)
    steps_taken = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.normal(size=1)
        return self.place, {}

    def step(self, action):
        Drift.steps_taken += 1
        self.place = self.place + action - self.np_random.random()
        return self.place, -abs(self.place[0]), False, False, {}

    def state_dict(self):
        return {"place": self.place, "rng": self.np_random}

    def load_state_dict(self, state):
        self.place, self.np_random = state["place"], state["rng"]


class Forgetful(Drift):
    def load_state_dict(self, state):
        self.place = state["place"]


class WithWeights(torch.nn.Module, Drift):
    """Its `state_dict` is torch's, which says nothing of the episode."""


class Drifters(ParallelEnv):
    possible_agents = "left", "right"
    metadata = {}  # noqa: RUF012

    def observation_space(self, agent):
        return Drift.observation_space

    def action_space(self, agent):
        return Drift.action_space

    def reset(self, seed=None, options=None):
        self.agents, self.place = list(self.possible_agents), np.random.default_rng(seed).normal(size=1)
        return dict.fromkeys(self.agents, self.place), {}

    def step(self, actions):
        self.place = self.place + actions["left"] - actions["right"]
        return *(dict.fromkeys(self.agents, value) for value in (self.place, self.place[0], False, False)), {}

    def state_dict(self):
        return self.place

    def load_state_dict(self, state):
        self.place = state


def limited():
    return TimeLimit(Drift(), 25)
