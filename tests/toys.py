"""Small envs, each made to expose one kind of fault. Tests name them as `toys:Class`."""

import os
import signal
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

import rlcli


def vector(size=1, bound=np.inf):
    return spaces.Box(-bound, bound, (size,), np.float32)


def seen(*values):
    return np.array(values, np.float32)


class Toy(gym.Env):
    """Shows its step count, pays 1 a step, and terminates after `length` steps."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, length=3, continuous=False, render_mode=None):
        self.length, self.render_mode = length, render_mode
        self.observation_space = vector()
        self.action_space = vector(1, 1) if continuous else spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.options = 0, options or {}
        return self.observe(), self.info()

    def step(self, action):
        self.time += 1
        reward = self.reward(action)
        return self.observe(), reward, self.time >= self.length, False, self.info()

    def observe(self):
        return seen(self.time)

    def reward(self, action):
        return 1.0

    def info(self):
        return {}

    def render(self):
        return np.full((33, 47, 3), self.time * 20 % 256, np.uint8)


class Sleepy(Toy):
    def step(self, action):
        time.sleep(self.np_random.exponential(0.003))
        return super().step(action)


class OneState(Toy):
    """Never ends by itself."""

    def __init__(self, **kwargs):
        super().__init__(length=np.inf, **kwargs)

    def observe(self):
        return seen(1)


class ThreeLives(Toy):
    def reward(self, action):
        return 10.0

    def info(self):
        return {"lives": 3 - self.time}


class SeedLogger(Toy):
    def __init__(self, path, **kwargs):
        super().__init__(**kwargs)
        self.path = path

    def reset(self, *, seed=None, options=None):
        with open(self.path, "a") as file:
            file.write(f"{seed} {(options or {}).get('level')}\n")
        return super().reset(seed=seed)


class ShortOrLong(Toy):
    def reset(self, *, seed=None, options=None):
        outcome = super().reset(seed=seed)
        self.length = 100 if self.np_random.random() < 0.5 else 1
        return outcome

    def reward(self, action):
        return 1.0 + float(np.sum(action))


class Noise(Toy):
    def reward(self, action):
        # Each action has its own noise, so different policies get different, and equally worthless, scores.
        return self.np_random.normal(size=2)[int(np.sum(action) > 0)]


class Guess(Toy):
    """Pays for naming the sign that it shows. Actions start at 5."""

    def __init__(self, **kwargs):
        super().__init__(length=5, **kwargs)
        self.action_space = spaces.Discrete(2, start=5)

    def observe(self):
        self.sign = int(self.np_random.integers(2))
        return seen(2 * self.sign - 1)

    def reward(self, action):
        assert action in (5, 6)
        self.right = action - 5 == self.sign
        return float(self.right)

    def info(self):
        return {"is_success": self.right, "label": "text"} if self.time else {}


class FarTarget(Toy):
    """The best action, 170, is far outside the policy's own range."""

    def __init__(self, **kwargs):
        super().__init__(length=1, **kwargs)
        self.action_space = spaces.Box(100, 200, (1,), np.float32)

    def reward(self, action):
        assert self.action_space.contains(action)
        return -abs(float(action[0]) - 170)


class Faulty(Toy):
    """Misbehaves after `after` steps of one copy."""

    def __init__(self, fault, after=100, **kwargs):
        super().__init__(length=7, **kwargs)
        self.fault, self.after, self.taken = fault, after, 0

    def step(self, action):
        observation, reward, *rest = super().step(action)
        self.taken += 1
        match self.fault if self.taken == self.after else None:
            case "observation":
                observation = seen(np.nan)
            case "reward":
                reward = float("nan")
            case "raise":
                raise ValueError("the motor burnt out")
            case "die":
                os._exit(7)
            case "hang":
                time.sleep(600)
        return observation, reward, *rest

    def render(self):
        raise RuntimeError("no screen")


class Unseeded(Toy):
    def observe(self):
        return seen(int.from_bytes(os.urandom(2)))


class Masked(Toy):
    """Raises on an illegal move. The illegal ones would pay best."""

    def __init__(self, through="observation", **kwargs):
        super().__init__(length=6, **kwargs)
        self.through, self.action_space = through, spaces.Discrete(5)
        if through == "observation":
            self.observation_space = spaces.Dict(observation=vector(), action_mask=spaces.MultiBinary(5))

    def observe(self):
        self.mask = np.zeros(5, np.int8)
        self.mask[self.np_random.choice(5, 2, replace=False)] = 1
        plain = seen(self.time)
        return {"observation": plain, "action_mask": self.mask} if self.through == "observation" else plain

    def info(self):
        return {"action_mask": self.mask} if self.through == "info" else {}

    def reward(self, action):
        if not self.mask[action]:
            raise ValueError(f"illegal move {action}")
        return -1.0


class Nested(Toy):
    def __init__(self, **kwargs):
        super().__init__(length=4, **kwargs)
        parts = spaces.Tuple([spaces.Discrete(3, start=-1), spaces.MultiDiscrete([2, 3]), spaces.MultiBinary(2)])
        image = spaces.Box(0, 255, (40, 40, 3), np.uint8)
        self.observation_space = spaces.Dict(image=image, parts=parts, secret=vector(2, 1))
        buttons = spaces.Tuple([spaces.MultiBinary(2), spaces.MultiDiscrete([3, 2], start=[1, -1])])
        self.action_space = spaces.Dict(buttons=buttons, force=spaces.Box(2, 4, (2, 1)), gear=spaces.Discrete(3))

    def observe(self):
        self.observation_space.seed(int(self.np_random.integers(1000)))
        return self.observation_space.sample()

    def reward(self, action):
        assert self.action_space.contains(action), action
        return float(action["gear"])


class Recall(Toy):
    """Shows a sign once, and pays for naming it three steps later."""

    def __init__(self, **kwargs):
        super().__init__(length=4, **kwargs)

    def observe(self):
        if not self.time:
            self.sign = int(self.np_random.integers(2))
        return seen(0 if self.time else 2 * self.sign - 1)

    def reward(self, action):
        choice = int(np.ravel(action)[0] > 0)
        return float(self.time == self.length and choice == self.sign)


class Position:
    def __init__(self, x):
        self.x = x


class Objects(Toy):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.observation_space = spaces.Space()

    def observe(self):
        return Position(self.time)


def position_to_array(position):
    return seen(position.x, -position.x)


def double(value):
    return 2 * value


class SumEncoder(torch.nn.Module):
    def __init__(self, shapes, width):
        super().__init__()
        self.linear = torch.nn.Linear(sum(int(np.prod(shape)) for shape in shapes.values()), width)

    def forward(self, leaves):
        return self.linear(torch.cat([leaf.flatten(1) for leaf in leaves.values()], 1))


def vector_cartpole(mode="NextStep", render_mode=None):
    return gym.make_vec("CartPole-v1", 3, "sync", vector_kwargs={"autoreset_mode": mode}, render_mode=render_mode)


class _Agents:
    metadata = {"name": "toy"}  # noqa: RUF012
    render_mode = None
    _observation_space, _action_space = vector(), spaces.Discrete(2)

    def observation_space(self, agent):
        return self._observation_space

    def action_space(self, agent):
        return self._action_space


class ComeAndGo(_Agents, ParallelEnv):
    """`early` dies on step 2 with a reward of 5, `late` joins on step 3, and a time limit falls on step 5."""

    possible_agents = ["steady", "early", "late"]  # noqa: RUF012

    def reset(self, seed=None, options=None):
        self.time, self.agents = 0, ["steady", "early"]
        return {agent: seen(0) for agent in self.agents}, {agent: {} for agent in self.agents}

    def step(self, actions):
        assert set(actions) == set(self.agents)
        self.time += 1
        shown = self.agents + ["late"] * (self.time == 3)
        died = {agent: agent == "early" and self.time == 2 for agent in shown}
        cut = dict.fromkeys(shown, self.time == 5)
        rewards = {agent: 5.0 if died[agent] else float(agent in actions) for agent in shown}
        self.agents = [agent for agent in shown if not died[agent] and not cut[agent]]
        return {agent: seen(self.time) for agent in shown}, rewards, died, cut, {agent: {} for agent in shown}


class Scripted(_Agents, AECEnv):
    """Three moves: first, second, first. Then the first player has won, whatever they did."""

    possible_agents = ["first", "second"]  # noqa: RUF012

    def reset(self, seed=None, options=None):
        self.time, self.agents, self.agent_selection = 0, list(self.possible_agents), "first"
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0), dict.fromkeys(self.agents, 0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}

    def observe(self, agent):
        return seen(self.time)

    def step(self, action):
        if self.terminations[self.agent_selection]:
            return self._was_dead_step(action)
        self.time += 1
        self.agent_selection = self.possible_agents[self.time % 2]
        if self.time == 3:
            self.rewards, self.terminations = {"first": 1, "second": -1}, dict.fromkeys(self.agents, True)
            self._accumulate_rewards()


def first_legal_move(observation, mask):
    return int(np.argmax(mask))


class Interrupt(rlcli.Callback):
    """Signals its own process, once, when the run passes `at` steps."""

    def __init__(self, at, name="SIGTERM"):
        self.at, self.name = at, name

    def on_step(self, run):
        mark = Path(run.folder, "interrupted")
        if run.steps >= self.at and not mark.exists():
            mark.touch()
            signal.raise_signal(getattr(signal, self.name))


class KilledInASave(rlcli.Callback):
    """Once the run has a checkpoint, kills its process at the file operation that KILL_AT_CALL numbers."""

    def on_step(self, run):
        if "KILL_AT_CALL" in os.environ and Path(run.folder, "checkpoints/last").exists():
            self.left = int(os.environ.pop("KILL_AT_CALL"))
            os.fsync, os.rename, os.rmdir = map(self._counted, (os.fsync, os.rename, os.rmdir))

    def _counted(self, function):
        def call(*arguments, **keywords):
            self.left -= 1
            if not self.left:
                signal.raise_signal(signal.SIGKILL)
            return function(*arguments, **keywords)

        return call


class StopOnFile(rlcli.Callback):
    def __init__(self, pause=0):
        self.pause = pause

    def on_step(self, run):
        time.sleep(self.pause)
        if Path("stop").exists():
            run.stop("asked")


class Counter(rlcli.Callback):
    count = 0

    def on_step(self, run):
        self.count += 1
        run.record("count", self.count)

    def state_dict(self):
        return {"count": self.count}

    def load_state_dict(self, state):
        self.count = state["count"]


class BitFlip(gym.Env):
    """Flip one bit a step to match a goal. Only a perfect match pays."""

    def __init__(self, bits=15):
        self.bits, self.action_space = bits, spaces.Discrete(bits)
        keys = "observation", "achieved_goal", "desired_goal"
        self.observation_space = spaces.Dict({key: spaces.MultiBinary(bits) for key in keys})

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, (self.state, self.goal) = 0, self.np_random.integers(2, size=(2, self.bits), dtype=np.int8)
        return self.observe(), {}

    def observe(self):
        return {"observation": self.state.copy(), "achieved_goal": self.state.copy(), "desired_goal": self.goal}

    def step(self, action):
        self.time += 1
        self.state[action] ^= 1
        reward = float(self.compute_reward(self.state, self.goal, {}))
        return self.observe(), reward, reward == 0, self.time >= self.bits, {"is_success": reward == 0}

    def compute_reward(self, achieved, desired, info):
        return -(achieved != desired).any(-1).astype(np.float32)


class Frames(Toy):
    """Every frame is unique: it shows its episode and its step. Episodes last 1 to 9 steps."""

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.observation_space = spaces.Box(0, 255, (2, 2), np.uint8)

    def observe(self):
        if not self.time:
            self.label, self.length = self.np_random.integers(1, 256, 2), self.np_random.integers(1, 10)
        return np.array([self.label, [self.time, self.length]], np.uint8)

    def reward(self, action):
        return float(self.time)


class UnequalRps(_Agents, ParallelEnv):
    """One round, in which rock beating scissors pays double. The equilibrium is (1/4, 1/2, 1/4)."""

    possible_agents = ["left", "right"]  # noqa: RUF012
    PAYOFFS = np.array([[0, -1, 2], [1, 0, -1], [-2, 1, 0]])
    _action_space = spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        return {agent: seen(1) for agent in self.agents}, {agent: {} for agent in self.agents}

    def step(self, actions):
        (observations, infos), payoff = self.reset(), self.PAYOFFS[actions["left"], actions["right"]]
        self.agents = []
        return (
            observations,
            {"left": payoff, "right": -payoff},
            dict.fromkeys(actions, True),
            dict.fromkeys(actions, False),
            infos,
        )


class Kuhn(Scripted):
    """Kuhn poker. Action 0 passes and 1 bets; an observation numbers the card and the betting so far."""

    HISTORIES = ("", "0", "1", "01")
    _observation_space = spaces.Discrete(12)

    @staticmethod
    def payoff(cards, history):
        """The first player's, or None while the hand goes on."""
        showdown = 1 if cards[0] > cards[1] else -1
        return {"00": showdown, "10": 1, "11": 2 * showdown, "010": -1, "011": 2 * showdown}.get(history)

    def reset(self, seed=None, options=None):
        super().reset()
        self.cards, self.history = np.random.default_rng(seed).permutation(3), ""

    def observe(self, agent):
        place = self.HISTORIES.index(self.history) if self.history in self.HISTORIES else 0
        return 3 * place + self.cards[self.possible_agents.index(agent)]

    def step(self, action):
        if self.terminations[self.agent_selection]:
            return self._was_dead_step(action)
        self.history += str(action)
        self.agent_selection = self.possible_agents[len(self.history) % 2]
        if payoff := self.payoff(self.cards, self.history):
            self.rewards, self.terminations = {"first": payoff, "second": -payoff}, dict.fromkeys(self.agents, True)
            self._accumulate_rewards()


class Echo(Toy):
    """Shows the action that it was sent, whether or not that lies in its space."""

    def __init__(self, **kwargs):
        super().__init__(length=20, continuous=True, **kwargs)

    def step(self, action):
        _, *rest = super().step(action)
        return np.array(action, np.float32), *rest


class NestedGuess(Toy):
    """Pays 1 for the gear that one leaf names, and 1 for the button that another does.

    An episode shows each of the six pairs once, so it pays at most 12, and 9 to a policy that ignores a leaf.
    """

    def __init__(self, **kwargs):
        super().__init__(length=6, **kwargs)
        lamps = spaces.Dict(lamp=spaces.MultiBinary(1))
        self.observation_space = spaces.Dict(cues=spaces.Tuple([spaces.Discrete(3, start=-1), lamps]), clock=vector())
        buttons = spaces.Tuple([spaces.MultiBinary(1), spaces.Box(2, 4, (1,))])
        self.action_space = spaces.Dict(buttons=buttons, gear=spaces.Discrete(3, start=1))

    def observe(self):
        if not self.time:
            self.order = self.np_random.permutation(6)
        self.sign, self.lamp = divmod(int(self.order[self.time % 6]), 2)
        return {"cues": (self.sign - 1, {"lamp": np.int8([self.lamp])}), "clock": seen(self.time)}

    def reward(self, action):
        assert self.action_space.contains(action), action
        return float(action["gear"] == self.sign + 1) + float(action["buttons"][0][0] == self.lamp)
