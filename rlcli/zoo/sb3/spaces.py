"""An agent's spaces, from the text in its zip, and whether an env has the same."""

import re
from dataclasses import dataclass

import numpy as np
from gymnasium import spaces

from rlcli.base.trees import Tree
from rlcli.envs.leaves import brief
from rlcli.zoo.rl_zoo.literals import Refusal, last_part
from rlcli.zoo.sb3.archive import class_path

_NUMBER = re.compile(r"-?inf|-?\d+\.?\d*(?:e[-+]?\d+)?")
# An entry of a Dict, as `'key': Box(` or, in an OrderedDict, `('key', Box(`.
_ENTRY = re.compile(r"""[{(,] ?(['"])([^'"]*)\1[:,] (\w+)\(""")
_BOX = re.compile(r"(?P<low>[^,]*), (?P<high>[^,]*), \((?P<shape>[\d, ]*)\), (?P<dtype>\w+)\)")
# The bounds were printed, perhaps with few digits.
_TOLERANCE = 1e-4


class Mismatch(Refusal):
    """The env's spaces are not the agent's."""


@dataclass(frozen=True)
class SavedSpace:
    # The name of its class.
    kind: str
    shape: tuple[int, ...]
    # The options of each value of a Discrete or MultiDiscrete.
    sizes: tuple[int, ...] = ()
    dtype: str = ""
    # A Box's bounds, flat. One number may stand for all, and NumPy prints only the ends of a long array.
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()

    @property
    def is_image(self) -> bool:
        """By Stable-Baselines3's rule."""
        return len(self.shape) == 3 and self.dtype == "uint8" and set(self.low) == {0} and set(self.high) == {255}

    def __str__(self) -> str:
        if self.kind == "Box":
            return f"Box({min(self.low, default=0):g}, {max(self.high, default=0):g}, {self.shape}, {self.dtype})"
        return f"{self.kind}({', '.join(map(str, self.sizes or self.shape))})"


def numbers_in(text: object) -> tuple[float, ...]:
    return tuple(map(float, _NUMBER.findall(str(text))))


def _integers_in(text: object) -> tuple[int, ...]:
    return tuple(map(int, numbers_in(text)))


def saved_observations(saved: Tree) -> dict[str, SavedSpace]:
    """Each leaf by rlcli's name for it, in the order in which the agent joins their features."""
    if last_part(class_path(saved[":type:"])) != "Dict":
        return {"obs": saved_space(saved)}
    text = saved["spaces"]
    return {f"obs.{entry[2]}": _printed_space(entry[3], text[entry.end() :]) for entry in _ENTRY.finditer(text)}


def saved_space(saved: Tree) -> SavedSpace:
    kind = last_part(class_path(saved[":type:"]))
    if any(numbers_in(saved.get("start", 0))):
        raise Refusal(f"its {kind} space starts at {saved['start']}, which Stable-Baselines3 takes for 0")
    if kind == "Box":
        # Gym called it `shape` until 0.20.
        shape = tuple(saved["_shape"] if "_shape" in saved else saved["shape"])
        return SavedSpace(kind, shape, (), saved["dtype"], numbers_in(saved["low"]), numbers_in(saved["high"]))
    return _discrete_space(kind, saved.get("nvec", saved.get("n")))


def _printed_space(kind: str, text: str) -> SavedSpace:
    """From the text that follows `KIND(` in the space's `repr`."""
    if kind == "Box" and (box := _BOX.match(text)):
        return SavedSpace(kind, _integers_in(box["shape"]), (), box["dtype"], *map(numbers_in, box.group(1, 2)))
    sizes, _, start = text.partition(")")[0].partition(", dtype=")[0].partition("start=")
    if start:
        raise Refusal(f"its {kind} space starts at {start}, which Stable-Baselines3 takes for 0")
    return _discrete_space(kind, sizes)


def _discrete_space(kind: str, printed: object) -> SavedSpace:
    sizes = _integers_in(printed)
    match kind:
        case "Discrete":
            return SavedSpace(kind, (), sizes)
        case "MultiDiscrete":
            return SavedSpace(kind, (len(sizes),), sizes)
        case "MultiBinary":
            return SavedSpace(kind, sizes)
    raise Refusal(f"its {kind} space is of a kind that can't be read from the zip")


def is_transposed(saved: SavedSpace, space: spaces.Space) -> bool:
    """Whether Stable-Baselines3 moved this image's channels to the front. Here a grey frame has no axis for them."""
    if not saved.is_image or saved.shape == space.shape:
        return False
    channels, height, width = saved.shape
    return space.shape == (height, width, channels) or (space.shape == (height, width) and channels == 1)


def require_same(what: str, saved: SavedSpace, space: spaces.Space) -> None:
    """All but the bounds of a Box."""
    is_same = isinstance(space, getattr(spaces, saved.kind))
    is_same &= saved.shape == space.shape or is_transposed(saved, space)
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
        is_same &= tuple(np.ravel(sizes)) == saved.sizes and not np.any(space.start)
    if not is_same or (saved.is_image and space.dtype != np.uint8):
        raise Mismatch(f"its {what} is {saved}, but the env's is {brief(space)}")


def require_same_actions(saved: SavedSpace, space: spaces.Space) -> None:
    require_same("action space", saved, space)
    if not isinstance(space, spaces.Box):
        return
    if space.dtype is None or space.dtype.kind != "f":
        raise Refusal(f"the env's actions, {brief(space)}, are whole numbers, to which only rlcli would round")
    for name, theirs, ours in (("lower", saved.low, space.low), ("upper", saved.high, space.high)):
        if len(theirs) == ours.size and not np.allclose(theirs, ours.ravel(), _TOLERANCE):
            raise Mismatch(f"its actions have the {name} bounds {np.array(theirs)}, but the env's have {ours.ravel()}")


def has_same_range(saved: SavedSpace, space: spaces.Box) -> bool:
    """Gym wrote infinity as the largest float, and stacking frames changes the bounds' order."""
    if len(saved.low) not in (1, space.low.size) or len(saved.high) not in (1, space.high.size):
        return True
    theirs, ours = [min(saved.low), max(saved.high)], [space.low.min(), space.high.max()]
    return np.allclose(np.clip(theirs, -1e18, 1e18), np.clip(np.array(ours, float), -1e18, 1e18), _TOLERANCE)
