"""The env of an entry: its id, its arguments and its wrappers."""

import contextlib
import math
import re
from collections.abc import Mapping

import gymnasium
from gymnasium.envs.registration import EnvSpec

from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.base.imports import import_module
from rlcli.base.trees import Tree
from rlcli.envs.make import import_registering_package
from rlcli.zoo.rl_zoo.defaults import ATARI_WRAPPER
from rlcli.zoo.rl_zoo.draft import Draft, keyword_arguments
from rlcli.zoo.rl_zoo.literals import PythonName, Refusal, last_part

# The name of the entry for every Atari game, and of the env file that its preset is laid over.
ANY_GAME = "atari"
_NO_VELOCITY = re.compile(r"(?P<name>(?P<family>\w+?)(Continuous)?)NoVel-v\d+")
# For each of RL Zoo's NoVel envs, the version of Gymnasium's env and where it has its velocities.
_VELOCITIES = {
    "CartPole": (1, [1, 3]),
    "MountainCar": (0, [1]),
    "Pendulum": (1, [2]),
    "LunarLander": (3, [2, 3, 5]),
}
_MINIGRID_PREFIXES = "MiniGrid-", "BabyAI-"
# The library of a wrapper, by the start of its path, with the names that earlier versions had.
_LIBRARIES = {
    "stable_baselines3.common.": "sb3",
    "rl_zoo3.wrappers.": "rl_zoo3",
    "utils.wrappers.": "rl_zoo3",
    "gymnasium.wrappers.": "gymnasium",
    "gym.wrappers.": "gymnasium",
    "minigrid.wrappers.": "minigrid",
    "gym_minigrid.wrappers.": "minigrid",
}
# In an entry of the stack, these are not passed to the wrapper.
_STACK_KEYS = {"before", "train_only", "type"}
_FRAMES_PER_GAME = 108_000


def spec_of(env_id: str) -> EnvSpec | None:
    """How the id is registered, by Gymnasium or by the packages that RL Zoo imports and rlcli installs."""
    if env_id not in gymnasium.registry:
        with contextlib.suppress(UsageError):
            import_registering_package(env_id)
            # Atari's older ids, such as PongNoFrameskip-v4, have no prefix.
            import_module("ale_py", "env")
    return gymnasium.registry.get(env_id)


def is_atari(env_id: str) -> bool:
    spec = spec_of(env_id)
    return env_id == ANY_GAME or (spec is not None and "AtariEnv" in str(spec.entry_point))


def _is_minigrid(env_id: str) -> bool:
    spec = spec_of(env_id)
    return env_id.startswith(_MINIGRID_PREFIXES) or (spec is not None and "minigrid" in str(spec.entry_point))


class EnvTranslation:
    """Takes the env's keys out of an entry. `stack` holds the wrappers, in order."""

    def __init__(self, draft: Draft, env_id: str) -> None:
        self._draft = draft
        self._env_id = env_id
        self.stack: Tree = {}

    @property
    def step_limit(self) -> int | None:
        """No episode is longer than this. None if neither the id, its arguments nor its wrappers say."""
        spec = spec_of(self._draft.values["env"].get("id", self._env_id))
        limits = [self._kwargs.get("max_episode_steps") or (spec.max_episode_steps if spec else None)]
        limits.append(self.stack.get("time_limit", {}).get("steps"))
        if is_atari(self._env_id):
            frames = self._kwargs.get("max_num_frames_per_episode") or _FRAMES_PER_GAME
            limits.append(math.ceil(frames / self.stack.get("frame_skip", {}).get("skip", 1)))
        return min((int(limit) for limit in limits if limit and limit > 0), default=None)

    def take(self, entry: Tree) -> None:
        self._draft.set("eval.deterministic", not (is_atari(self._env_id) or _is_minigrid(self._env_id)))
        self._kwargs = _passed_on(entry.pop("env_kwargs", None), "env_kwargs")
        if self._kwargs:
            self._draft.set("env.kwargs", self._kwargs)
        self._mask_velocities()
        for path, arguments in _wrappers_in(entry, "env_wrapper"):
            self._add_wrapper(path, arguments)
        for path, arguments in _wrappers_in(entry, "vec_env_wrapper"):
            match _library_of(path), last_part(path), arguments:
                case "sb3", "VecFrameStack", {"n_stack": frames, **others} if not others:
                    self._add("frame_stack", n=frames, padding="zeros")
                case _:
                    self._draft.differences.append(f"the vec_env_wrapper {path} has no counterpart, and is left out")
        if (frames := entry.pop("frame_stack", None)) is not None:
            self._add("frame_stack", n=frames, padding="zeros")
        if self._env_id == ANY_GAME and "fire_reset" not in self.stack:
            raise Refusal("it has no AtariWrapper, which env=atari stands for. envs=[ID] imports it for one game")

    def _add(self, kind: str, /, **arguments: object) -> None:
        """Add a wrapper, under a name of its own if there is one of its kind already."""
        if kind not in self.stack:
            self.stack[kind] = arguments
        elif "_target_" in arguments:
            self.stack[f"{kind}_{len(self.stack)}"] = arguments
        else:
            self.stack[f"{kind}_{len(self.stack)}"] = {"type": kind, **arguments}

    def _mask_velocities(self) -> None:
        """An id such as `CartPoleNoVel-v1` is RL Zoo's name for Gymnasium's env with its velocities hidden."""
        parts = _NO_VELOCITY.fullmatch(self._env_id)
        if parts and parts["family"] in _VELOCITIES:
            version, indices = _VELOCITIES[parts["family"]]
            self._draft.set("env.id", f"{parts['name']}-v{version}")
            self._add("mask_observation", indices=indices)

    def _add_wrapper(self, path: str, arguments: Tree) -> None:
        name, library = last_part(path), _library_of(path)
        match library, name, arguments:
            case "sb3", "AtariWrapper", _:
                self._add_atari_wrapper(arguments)
            case "rl_zoo3", "FrameSkip", _ if arguments.keys() <= {"skip"}:
                self._add("frame_skip", skip=arguments.get("skip", 4))
            case ("rl_zoo3", "YAMLCompatResizeObservation", {"shape": shape}) | (
                "gymnasium",
                "ResizeObservation",
                {"shape": shape},
            ) if len(arguments) == 1:
                # Before Gymnasium 1.0, one number stood for a square.
                height, width = shape if isinstance(shape, list) else (shape, shape)
                self._add("resize", height=height, width=width)
            case "gymnasium", "TimeLimit", {"max_episode_steps": steps} if len(arguments) == 1:
                self._add("time_limit", steps=steps)
            case "gymnasium" | "minigrid", _, _:
                target = _public_path(f"{library}.wrappers", name)
                self._add(last_part(target), _target_=target, **arguments)
            case _:
                given = f" with the arguments {', '.join(arguments)}" if arguments else ""
                raise Refusal(f"rlcli has no counterpart of the wrapper {path}{given}")

    def _add_atari_wrapper(self, given: Tree) -> None:
        self._draft.leave_out({key: given[key] for key in given if key not in ATARI_WRAPPER}, {}, "AtariWrapper's ")
        arguments = ATARI_WRAPPER | given
        skip, size = arguments["frame_skip"], arguments["screen_size"]
        self._choose_atari_env()
        self._add("noop_reset", max_noops=arguments["noop_max"])
        self._add("sticky_actions", probability=arguments["action_repeat_probability"], before="noop_reset")
        if skip > 1:
            self._add("max_observation", memory=2)
            self._add("frame_skip", skip=skip)
        if arguments["terminal_on_life_loss"]:
            # RL Zoo evaluates with it too, so that each new life is served.
            self._add("episodic_life", noop=True, train_only=False)
        elif self._env_id == ANY_GAME:
            self._draft.set("eval.env.wrappers.fire_reset.each_life", False)
        self._add("fire_reset")
        self._add("resize", height=size, width=size)
        if arguments["clip_reward"]:
            self._add("clip_reward")

    def _choose_atari_env(self) -> None:
        """rlcli's own class resets sooner, but stands in only for an id without sticky actions or a frame skip."""
        if self._kwargs.get("obs_type", "rgb") != "rgb":
            raise Refusal(f"AtariWrapper needs RGB frames, but env_kwargs has obs_type={self._kwargs['obs_type']}")
        self._draft.set("env.kwargs.obs_type", "grayscale")
        if self._env_id == ANY_GAME:
            self._draft.set("env.id", "rlcli.envs.atari:Atari")
            self._draft.set("env.kwargs", {"max_num_frames_per_episode": _FRAMES_PER_GAME} | self._kwargs)
        elif (spec := spec_of(self._env_id)) and is_atari(self._env_id):
            kwargs = spec.kwargs | self._kwargs | {"obs_type": "grayscale"}
            is_plain = kwargs.get("frameskip") == 1 and kwargs.get("repeat_action_probability") == 0
            if is_plain and spec.entry_point == "ale_py.env:AtariEnv" and spec.max_episode_steps is None:
                self._draft.set("env", {"id": "rlcli.envs.atari:Atari", "kwargs": kwargs})


def over_stack(stack: Mapping[str, Tree], below: Mapping[str, object]) -> Tree:
    """The layer that turns the stack `below` into `stack`. A merge puts new wrappers last, so each names its place."""
    layer: Tree = {name: None for name in below if name not in stack}
    names = list(stack)
    for place, name in enumerate(names):
        following = [later for later in names[place + 1 :] if later in below]
        layer[name] = {"before": following[0]} | stack[name] if following and name not in below else stack[name]
    return layer


def _library_of(path: str) -> str | None:
    return next((library for prefix, library in _LIBRARIES.items() if path.startswith(prefix)), None)


def _wrappers_in(entry: Tree, key: str) -> list[tuple[str, Tree]]:
    """Each wrapper is an import path, or a mapping from one path to its arguments."""
    value = entry.pop(key, None) or []
    wrappers = []
    for wrapper in value if isinstance(value, list) else [value]:
        if isinstance(wrapper, dict) and len(wrapper) != 1:
            raise Refusal(f"an item of {key} has {len(wrapper)} keys. Indent a wrapper's arguments under its path")
        [(path, given)] = wrapper.items() if isinstance(wrapper, dict) else [(wrapper, None)]
        arguments = _passed_on(given, f"the wrapper {path}")
        if reserved := _STACK_KEYS & arguments.keys():
            raise Refusal(f"the wrapper {path} has the key {min(reserved)}, which rlcli would act on")
        wrappers.append((str(path), arguments))
    return wrappers


def _passed_on(value: object, where: str) -> Tree:
    """Arguments that go into the preset as they are."""
    arguments = keyword_arguments(value, where)
    _require_data(arguments, where)
    trust.require_for_arguments(arguments, where)
    return arguments


def _require_data(value: object, where: str) -> None:
    if isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _require_data(part, where)
    elif isinstance(value, PythonName) or not isinstance(value, str | int | float | None):
        raise Refusal(f"{where} holds the Python object {value}, and a preset holds only plain values")


def _public_path(module_name: str, name: str) -> str:
    """Where the library offers that wrapper today. The modules behind its public names change between versions."""
    # Gymnasium 1.0 changed its spelling.
    name = name.replace("GrayScale", "Grayscale")
    try:
        found = getattr(import_module(module_name, "env_wrapper"), name, None)
    except UsageError:
        # Then its envs are missing too, which the report says.
        return f"{module_name}.{name}"
    except (ImportError, gymnasium.error.DependencyNotInstalled) as error:
        raise Refusal(f"the wrapper {name} can't be used here: {error}") from None
    if not (isinstance(found, type) and issubclass(found, gymnasium.Wrapper)):
        raise Refusal(f"the installed {module_name} has no wrapper {name}")
    if issubclass(found, gymnasium.wrappers.RecordVideo):
        raise Refusal(f"{name} writes where the file says. Remove it, and train with callbacks=video")
    return f"{module_name}.{name}"
