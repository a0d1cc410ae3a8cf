"""Wrappers that change what an agent learns from. Reported scores stay in the env's own rewards."""

from dataclasses import dataclass

from rlcli.envs.misfits import as_reward
from rlcli.envs.wrappers.transform import AgentSpaces, Transform


@dataclass
class ClipReward(Transform):
    """Clip rewards between `low` and `high`."""

    low: float = -1.0
    high: float = 1.0
    schedulable = ("low", "high")

    def setup(self, own: AgentSpaces) -> None:
        if self.low > self.high:
            raise ValueError("needs low at or under high")

    def reward(self, reward: float, terminated: bool) -> float:
        return min(max(reward, self.low), self.high)


@dataclass
class ScaleReward(Transform):
    """Multiply rewards by `scale`."""

    scale: float
    schedulable = ("scale",)

    def reward(self, reward: float, terminated: bool) -> float:
        return reward * self.scale


@dataclass
class DropTerminalReward(Transform):
    """Give no reward on the step that terminates an episode, such as the penalty for a fall."""

    def reward(self, reward: float, terminated: bool) -> float:
        return 0.0 if terminated else reward


class EpisodeStatistics(Transform):
    """The innermost layer of every stack: sums an agent's raw rewards until the env itself is reset."""

    episode_return = 0.0
    resets = 0

    def reseed(self, seed: int | None) -> None:
        # Not in `restart`, which is also called when an agent comes back to a game that has gone on.
        self.episode_return = 0.0
        self.resets += 1

    def reward(self, reward: float, terminated: bool) -> float:
        reward = as_reward(reward)
        self.episode_return += reward
        return reward
