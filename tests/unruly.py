"""Envs that do what other people's envs do: break their spaces, exit, change the process, or exist only once."""

import os
import signal
import socket
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from gymnasium.vector import SyncVectorEnv


class Ten(gymnasium.Env):
    """Ten steps, each worth 1."""

    observation_space, action_space = Box(0, 10, (1,), np.float32), Discrete(2)

    def see(self):
        return np.float32([self.t])

    def pay(self, action):
        return 1.0

    def info(self):
        return {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t, self.options = 0, options
        return self.see(), self.info()

    def step(self, action):
        self.t += 1
        reward = self.pay(action)
        return self.see(), reward, self.t == 10, False, self.info()


class Prices(Ten):
    """A table large enough for the CNN, of numbers near 1,000. The right action says whether they are above that."""

    observation_space = Box(-np.inf, np.inf, (40, 36), np.float32)

    def see(self):
        self.is_up = self.np_random.integers(2)
        return np.float32(self.np_random.normal(995 + 10 * self.is_up, size=(40, 36)))

    def pay(self, action):
        return float(action == self.is_up)


class OneLegalMove(Ten):
    action_space = Discrete(4)

    def see(self):
        self.legal = self.np_random.integers(4)
        return super().see()

    def pay(self, action):
        return float(action == self.legal)


class MaskByMethod(OneLegalMove):
    def action_masks(self):
        return [action == self.legal for action in range(4)]


class MaskInInfo(OneLegalMove):
    def info(self):
        return {"action_mask": np.int8(np.arange(4) == self.legal)}

    def pay(self, action):
        assert action == self.legal
        return float((self.options or {}).get("pay", 1))

    def step(self, action):
        # Episodes differ in length, so that the copies of a batch end apart.
        observation, reward, terminated, _, info = super().step(action)
        return observation, reward, terminated or self.legal == 0, False, info


def batch_with_masks(mode):
    return SyncVectorEnv([MaskInInfo] * 2, autoreset_mode=mode)


# A space, a value that fits it, and one that doesn't.
MISFITS = {
    "short": (Box(0, 9, (5, 2)), np.ones((5, 2)), np.ones((1, 2))),
    "scalar": (Box(0, 9, (3,)), [1, 2, 3], 1.0),
    "fraction": (Box(0, 255, (2,), np.uint8), np.float64([1, 255]), np.float64([0.5, 1])),
    "overflow": (Box(0, 255, (2,), np.uint8), np.int64([1, 255]), np.int64([1, 256])),
    "range": (Discrete(3, start=1), np.int32(3), 0),
    "leaf": (Dict(a=Discrete(2), b=Box(0, 1, (2,))), {"a": 1, "b": [0, 1]}, {"a": 1, "b": [0]}),
    "missing": (Dict(a=Discrete(2), b=Discrete(2)), {"a": 1, "b": 0, "extra": "text"}, {"a": 1}),
    "none": (Box(0, 9, (1,)), 1.0, None),
}


class Misfit(Ten):
    def __init__(self, case):
        self.observation_space, self.good, self.bad = MISFITS[case]

    def see(self):
        return self.bad if self.t == 7 else self.good


class Quits(Ten):
    def __init__(self, when):
        self.when = when
        self.quit_in("init")

    @property
    def action_space(self):
        self.quit_in("space")
        return Discrete(2)

    def quit_in(self, place):
        if place == self.when:
            sys.exit()

    def see(self):
        self.quit_in("step" if self.t else "reset")
        return super().see()

    def close(self):
        self.quit_in("close")


class OnlyOnce(Ten):
    """Holds a lock file until it is closed: one for the machine, or one for each process."""

    def __init__(self, per_process=False):
        self.lock = Path(f"lock-{os.getpid()}" if per_process else "lock")
        self.lock.touch(exist_ok=False)

    def pay(self, action):
        return action + self.np_random.random()

    def close(self):
        self.lock.unlink()


class KeepsItsLock(OnlyOnce):
    def close(self):
        pass


class NeverCloses(Ten):
    """Holds a loopback port until it is deleted."""

    def __init__(self, port):
        self.socket = socket.create_server(("127.0.0.1", port))

    def __del__(self):
        self.socket.close()


class Loose(Ten):
    """Breaks Gymnasium's API in ways that Stable-Baselines3 lets pass."""

    metadata = {"render_fps": "30"}  # noqa: RUF012
    observation_space, action_space = Dict(time=Box(0, 10, (1,)), action_mask=Box(0, 1, (2,))), Box(-1, 1, (2,))

    def __init__(self):
        self.env = SimpleNamespace(reset=lambda level: None)

    def see(self):
        return {"time": self.t, "action_mask": (True, False)}

    def reset(self, seed=None):
        self.env.reset(level=1)
        return super().reset(seed=seed)[0], None

    def step(self, action):
        observation, reward, terminated, _, _ = super().step(action)
        return observation, np.array([reward]), int(terminated), None, {"board": 10**400, 3: "text"}


class NumpyAction(Ten):
    def pay(self, action):
        return float(action.item() >= 0)


class SharedClock(Ten):
    """Its copies share their state, and nothing fails."""

    t = property(lambda self: SharedClock.time, lambda self, t: setattr(SharedClock, "time", t % 11))


class Meddler(Ten):
    """Works in a folder of its own, and sets the process up to its taste."""

    def __init__(self):
        import torch

        self.folder = tempfile.mkdtemp(dir=Path.cwd())
        os.chdir(self.folder)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        torch.set_num_threads(3)
        torch.set_default_dtype(torch.float64)
        np.seterr(all="raise")

    def pay(self, action):
        return float(Path.cwd().samefile(self.folder))


class NoOptions(Ten):
    def reset(self, seed=None):
        return super().reset(seed=seed)


class FourValues(Ten):
    def step(self, action):
        observation, reward, terminated, _, info = super().step(action)
        return observation, reward, terminated, info


class LargestBounds(Ten):
    action_space = Box(np.finfo(np.float32).min, np.finfo(np.float32).max, (1,))

    def pay(self, action):
        return -float(action[0] ** 2)


class HugeReward(Ten):
    def pay(self, action):
        return 3e38


class Unsorted(Ten):
    observation_space = Dict([("position", Box(0, 10, (1,))), ("goal", Box(0, 10, (2,)))])
    action_space = Dict([("turn", Discrete(3)), ("jump", Discrete(2))])

    def see(self):
        return {"position": [self.t], "goal": [10, 10]}


class ChannelsFirst(Ten):
    """Each channel is filled with the step's number, plus 100 times its own."""

    observation_space = Box(0, 255, (3, 40, 44), np.uint8)

    def see(self):
        return np.tile(np.uint8([0, 100, 200])[:, None, None] + self.t, (1, 40, 44))


class ChannelsLast(ChannelsFirst):
    observation_space = Box(0, 255, (40, 44, 3), np.uint8)

    def see(self):
        return np.moveaxis(super().see(), 0, -1)
