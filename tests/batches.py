"""Small batched envs whose right answers are known, and single envs to compare them with."""

import time

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple
from gymnasium.vector import SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space

# The number of copies of each `Cues` that has been made.
SIZES = []


class Cues:
    """Pays 1 for repeating the cue, and forbids the next action. An episode lasts 3 to 5 steps; 5 is a truncation."""

    single_observation_space = Dict(cue=Discrete(3), clock=Box(0, 5, (1,)), action_mask=MultiBinary(3))
    single_action_space = Discrete(3)

    def __init__(self, num_envs, mode="same_step", tensors=False, spoil=None):
        SIZES.append(num_envs)
        self.num_envs, self.autoreset_mode, self.tensors, self.spoil = num_envs, mode, tensors, spoil
        self.cue, self.clock, self.limit = np.zeros((3, num_envs), int)
        self.done = np.zeros(num_envs, bool)

    def begin(self, rows):
        self.cue[rows], self.limit[rows] = self.rng.integers([[0], [3]], [[3], [6]], (2, rows.sum()))
        self.clock[rows], self.done[rows] = 0, False

    def out(self, value):
        if isinstance(value, dict):
            return {key: self.out(part) for key, part in value.items()}
        if not self.tensors:
            return np.array(value)
        import torch

        return torch.tensor(value)

    def see(self):
        legal = np.arange(3) != (self.cue[:, None] + 1) % 3
        seen = {"cue": self.cue.copy(), "clock": self.clock[:, None].astype(float), "action_mask": legal.astype("i1")}
        if self.spoil and self.clock[2] == self.spoil["at"]:
            seen[self.spoil["key"]][2] = float(self.spoil["value"])
        return self.out(seen)

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        is_partial = self.autoreset_mode == "disabled" and options
        self.begin(options["reset_mask"] if is_partial else np.ones(self.num_envs, bool))
        return self.see(), {}

    def step(self, actions):
        actions = actions.numpy() if self.tensors else actions
        assert (actions != (self.cue + 1) % 3).all(), "an illegal action"
        assert self.autoreset_mode == "next_step" or not self.done.any(), "a step past the end"
        rewards = (actions == self.cue) & ~self.done
        self.cue, self.clock = self.rng.integers(3, size=self.num_envs), self.clock + 1
        self.begin(self.done.copy())
        self.done = self.clock == self.limit
        flags = self.done & (self.limit < 5), self.done & (self.limit == 5)
        infos = {"clock": self.out(self.clock)}
        if self.autoreset_mode == "same_step":
            infos = {"final_obs": self.see(), "final_info": infos}
            self.begin(self.done.copy())
        return self.see(), self.out(rewards), *map(self.out, flags), infos

    def render(self):
        return self.out(np.zeros((self.num_envs, 8, 8, 3), np.uint8))


class SavedCues(Cues):
    def state_dict(self):
        return {"rng": self.rng, "arrays": tuple(map(self.out, (self.cue, self.clock, self.limit, self.done)))}

    def load_state_dict(self, state):
        self.rng = state["rng"]
        self.cue, self.clock, self.limit, self.done = (own.numpy() if self.tensors else own for own in state["arrays"])


class ForgetsItsGenerator(SavedCues):
    def load_state_dict(self, state):
        super().load_state_dict(state | {"rng": self.rng})


class ForgetsACounter(SavedCues):
    """Its play would show that only after many steps. What it saw last, and when it was made, are no state."""

    def __init__(self, num_envs, saves=False):
        super().__init__(num_envs)
        self.calls, self.saves, self.made = 0, saves, time.perf_counter_ns()

    def step(self, actions):
        self.calls += 1
        self.seen, rewards, *rest = super().step(actions)
        return self.seen, rewards * (1 + (self.calls > 10_000)), *rest

    def state_dict(self):
        return super().state_dict() | {"calls": self.calls * self.saves}

    def load_state_dict(self, state):
        super().load_state_dict(state)
        self.calls = state["calls"]


class IgnoresTheMask(SavedCues):
    def __init__(self, num_envs):
        super().__init__(num_envs, "disabled")

    def reset(self, seed=None, options=None):
        return super().reset(seed)


class Undeclared(VectorEnv):
    """Each episode lasts 3 steps. It resets a copy on the same step, or else never."""

    single_observation_space, single_action_space = Box(0, np.inf, (1,)), Discrete(2)

    def __init__(self, num_envs, resets=True, flag=None):
        self.num_envs, self.resets, self.flag = num_envs, resets, flag

    def reset(self, seed=None, options=None):
        self.clock = np.zeros((self.num_envs, 1))
        return self.clock, {}

    def step(self, actions):
        self.clock = self.clock + 1
        done, infos = (self.clock[:, 0] >= 3).astype(float), {}
        if self.resets and done.any():
            infos, self.clock = {"final_obs": self.clock}, 0 * self.clock
        done[2] = done[2] if self.flag is None else self.flag
        return self.clock, np.ones(self.num_envs), done, 0 * done, infos


class SavedClock(Undeclared):
    def __init__(self, num_envs):
        super().__init__(num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.metadata = {"autoreset_mode": gym.vector.AutoresetMode.NEXT_STEP}

    def step(self, actions):
        self.clock = self.clock + 1
        return self.clock, np.ones(self.num_envs), *np.zeros((2, self.num_envs), bool), {}

    def state_dict(self):
        return self.clock

    def load_state_dict(self, state):
        self.clock = state


class SavesAFunction(SavedCues):
    def state_dict(self):
        return {"see": self.see}


class VectorCues(SavedCues, VectorEnv):
    def __init__(self, num_envs=12):
        super().__init__(num_envs)


def twelve_cues():
    return SavedCues(12)


class Pair:
    """Two agents, each paid for repeating its own cue. `early` leaves after 2 steps, and `late` after 4."""

    possible_agents = "early", "late"
    single_observation_space = Box(0, 4, (2,))
    single_action_space = Discrete(2)

    def __init__(self, num_envs, by_agent=False, with_state=False):
        self.num_envs, self.by_agent = num_envs, by_agent
        self.cues, self.clock = np.zeros((num_envs, 2), int), np.zeros(num_envs, int)
        if with_state:
            self.single_state_space = Box(0, 4, (1,))

    def out(self, values):
        return dict(zip(self.possible_agents, values.swapaxes(0, 1), strict=True)) if self.by_agent else values

    def see(self):
        return self.out(np.stack([self.cues, self.clock[:, None].repeat(2, 1)], axis=2))

    def state(self):
        return self.clock[:, None]

    def reset(self, mask, seed=None):
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        self.cues[mask], self.clock[mask] = self.rng.integers(2, size=(mask.sum(), 2)), 0
        return self.see(), {}

    def step(self, actions):
        actions = np.stack([actions["early"], actions["late"]], axis=1) if self.by_agent else actions
        rewards = actions == self.cues
        self.cues, self.clock = self.rng.integers(2, size=self.cues.shape), self.clock + 1
        terminated = self.clock[:, None] == [2, 4]
        return self.see(), self.out(rewards), self.out(terminated), np.zeros(self.num_envs, bool), {}

    def state_dict(self):
        return {"rng": self.rng, "cues": self.cues, "clock": self.clock}

    def load_state_dict(self, state):
        vars(self).update(state)


class Unlike(Pair):
    """`late` sees one more number, and has one more action."""

    def __init__(self, num_envs):
        super().__init__(num_envs, by_agent=True)
        self.single_observation_space = {"early": Box(0, 4, (2,)), "late": Box(0, 4, (3,))}
        self.single_action_space = {"early": Discrete(2), "late": Discrete(3)}

    def see(self):
        seen = super().see()
        return seen | {"late": np.pad(seen["late"], [(0, 0), (0, 1)], constant_values=3)}

    def step(self, actions):
        assert actions["early"].max() < 2
        return super().step(actions)


OBSERVATIONS = {
    "vector": Box(-1, 3, (3,)),
    "grey": Box(0, 255, (6, 8), np.uint8),
    "image": Box(0, 255, (6, 8, 3), np.uint8),
    "planes": Box(0, 255, (3, 6, 8), np.uint8),
    "choice": Discrete(4, start=1),
    "nested": Dict(a=Box(0, 1, (2,)), b=Tuple([Discrete(3), MultiDiscrete([2, 3])]), c=MultiBinary(2)),
    "masked": Dict(a=Box(0, 1, (2,)), action_mask=MultiBinary(3)),
}


class Scripted(gym.Env):
    """All that it gives follows from the episode's actions, so a copy in a batch plays as one alone does."""

    def __init__(self, sees="vector", continuous=False):
        self.observation_space = OBSERVATIONS[sees]
        self.action_space = Box(0, 4, (2,)) if continuous else Discrete(3)

    def see(self):
        self.observation_space.seed(int(self.total * 100))
        seen = self.observation_space.sample()
        if isinstance(seen, dict) and "action_mask" in seen:
            seen["action_mask"][0] = 1
        return seen

    def reset(self, *, seed=None, options=None):
        self.total = 0.0
        return self.see(), {}

    def step(self, action):
        self.total += 1 + float(np.mean(action))
        return self.see(), float(np.sum(action)) - 1.5, 9 <= self.total < 10, self.total >= 10, {"total": self.total}


def scripted(num_envs, mode, **kwargs):
    return SyncVectorEnv([lambda: Scripted(**kwargs)] * num_envs, autoreset_mode=mode)


def second_copy_fails():
    fails = gym.wrappers.TransformReward(Scripted(), lambda reward: reward / 0)
    return SyncVectorEnv([Scripted, lambda: fails, Scripted])


def halved(values):
    return values / 2


def first_two(values):
    return values[..., :2]


def reversed_choice(action):
    assert type(action) is int
    return 2 - action
