"""One RL Zoo entry as a preset. Every key is translated, named as a difference, or refuses the entry."""

import re
from typing import Any

from rlcli.base.trees import Tree, merge, nest
from rlcli.zoo.rl_zoo.defaults import DEFAULTS
from rlcli.zoo.rl_zoo.literals import Refusal, parse

# Where RL Zoo's NoVel envs have their velocities.
_VELOCITIES = {"CartPole": [1, 3], "MountainCar": [1], "Pendulum": [2], "LunarLander": [2, 3, 5]}
_ACTIVATIONS = {"Tanh": "tanh", "ReLU": "relu", "LeakyReLU": "leaky_relu", "ELU": "elu", "GELU": "gelu", "SiLU": "silu"}
_RENAMED = {
    "n_timesteps": "steps",
    "env_kwargs": "env.kwargs",
    "ortho_init": "net.orthogonal_init",
    "log_std_init": "net.log_std_init",
    "use_expln": "net.use_expln",
    "lstm_hidden_size": "net.memory_size",
    "goal_selection_strategy": "algo.her",
}
# Keys that rlcli lacks, each with the value at which it makes no difference.
_NEUTRAL = {
    "sub_sampling_factor": 1,
    "optimize_memory_usage": False,
    "enable_critic_lstm": True,
    "use_sde_at_warmup": False,
    "online_sampling": True,
    "target_update_interval": 1,
    "n_eval_episodes": 1,
    "n_lstm_layers": 1,
    "rms_prop_eps": 1e-5,
    "optimizer_kwargs": {"eps": 1e-5},
}
_POLICIES = (
    "MlpPolicy",
    "CnnPolicy",
    "MultiInputPolicy",
    "MlpLstmPolicy",
    "CnnLstmPolicy",
    "MultiInputLstmPolicy",
    "LinearPolicy",
)


class Translation:
    """`values` is the preset, and `differences` says where its run isn't RL Zoo's."""

    def __init__(self, algo: str, env_id: str, entry: Tree, defaults: Tree) -> None:
        """`defaults` is the config that rlcli composes for the algorithm with no preset."""
        if "n_timesteps" not in entry:
            raise Refusal("it has no n_timesteps")
        self.algo = algo
        self.values = merge({}, DEFAULTS[algo])
        self.differences: list[str] = []
        self._env_id = env_id
        self._algo_keys = set(defaults["algo"]) - {"name", "_target_"}
        self._wrappers: Tree = {}
        self._mask_velocities()
        # The policy first, since its keyword arguments refine it; the frame stack last, as RL Zoo applies it.
        for key in sorted(entry, key=lambda key: (key != "policy", key == "frame_stack")):
            self._take(str(key), entry[key])
        self._finish(entry)

    def _set(self, key: str, value: object) -> None:
        self.values = merge(self.values, nest(key, value))

    def _mask_velocities(self) -> None:
        """An id such as `CartPoleNoVel-v1` is RL Zoo's name for Gymnasium's env with its velocities hidden."""
        parts = re.fullmatch(r"(?P<name>(?P<family>\w+?)(Continuous)?)NoVel(?P<version>-v\d+)", self._env_id)
        if parts is None:
            return
        version = "-v3" if parts["family"] == "LunarLander" else parts["version"]
        self._set("env.id", parts["name"] + version)
        self._wrappers["mask_observation"] = {"indices": _VELOCITIES.get(parts["family"])}

    def _take(self, key: str, value: Any) -> None:
        """`value` is as the file has it. One of the wrong type raises, which refuses the entry."""
        if isinstance(value, str) and value.startswith("lin_"):
            value = f"linear({value.removeprefix('lin_')}, 0)"
        elif key.endswith("_kwargs") or key == "normalize":
            value = parse(value, key)
        match key:
            case "policy_kwargs" | "replay_buffer_kwargs":
                for inner_key, inner_value in value.items():
                    self._take(inner_key, inner_value)
            case "policy":
                self._take_policy(value)
            case "net_arch":
                self._take_net_arch(value)
            case "activation_fn":
                self._take_activation_fn(value)
            case "optimizer_class":
                self._take_optimizer_class(value)
            case "normalize":
                self._take_normalize(value)
            case "n_envs":
                self._take_n_envs(value)
            case "n_delta":
                self._take_n_delta(value)
            case "train_freq":
                self._take_train_freq(value)
            case "ent_coef":
                self._take_ent_coef(value)
            case "replay_buffer_class":
                self._take_replay_buffer_class(value)
            case "frame_stack":
                self._wrappers["frame_stack"] = {"n": value, "padding": "zeros"}
            case "env_wrapper":
                self._take_env_wrapper(value)
            case _:
                self._take_unchanged(key, value)

    def _take_unchanged(self, key: str, value: object) -> None:
        if key in _RENAMED:
            self._set(_RENAMED[key], value)
        elif key in self._algo_keys:
            self._set(f"algo.{key}", value)
        elif key not in _NEUTRAL or value != _NEUTRAL[key]:
            self.differences.append(f"{key}={value} has no counterpart, and is left out")

    def _take_policy(self, name: str) -> None:
        if name not in _POLICIES:
            raise Refusal(f"its policy {name} is not one of Stable-Baselines3's")
        if name.startswith("Mlp"):
            self._set("net.encoder", "mlp")
        if self.algo == "ars":
            is_linear = name == "LinearPolicy"
            self._set("algo", {"with_bias": not is_linear, "squash_output": not is_linear})
            self._set("env.scale_actions", not is_linear)
            self._set("net.hidden", [] if is_linear else [64, 64])
        elif name == "CnnPolicy" and "n_critics" in self._algo_keys:
            self._set("net.image_hidden", self.values["net"]["hidden"])
            self.differences.append("the actor and the critics share one CNN")

    def _take_net_arch(self, layers: list[int] | dict[str, list[int]]) -> None:
        if isinstance(layers, dict):
            actor = layers.get("pi", [])
            critic = layers.get("vf", layers.get("qf", []))
        else:
            actor, critic = layers, None
        self._set("net", {"hidden": actor, "image_hidden": actor, "critic_hidden": critic})

    def _take_activation_fn(self, name: str) -> None:
        if name not in _ACTIVATIONS:
            raise Refusal(f"rlcli has no activation {name}")
        self._set("net.activation", _ACTIVATIONS[name])

    def _take_optimizer_class(self, name: str) -> None:
        if (self.algo, name) == ("a2c", "RMSpropTFLike"):
            self._set("algo", {"use_rms_prop": True, "rms_prop_like_tf": True})
        elif name != "Adam" or self.algo == "a2c":
            self.differences.append(f"the optimiser is the algorithm's usual one, not {name}")

    def _take_normalize(self, value: bool | Tree) -> None:
        options = dict(value) if isinstance(value, dict) else {"norm_obs": value, "norm_reward": value}
        self._set("algo.standardize_obs", options.pop("norm_obs", True))
        self._set("algo.standardize_reward", options.pop("norm_reward", True))
        self.differences += [f"normalize's {key}={option} is left out" for key, option in options.items()]

    def _take_n_envs(self, count: int) -> None:
        if self.algo == "ars":
            # For ARS they are only the processes that share the population.
            self._set("env.workers", count if count > 1 else 0)
        else:
            self._set("env.n_envs", count)

    def _take_n_delta(self, count: int) -> None:
        """ARS tries each perturbation in both directions, each in an env of its own."""
        self._set("env.n_envs", 2 * count)

    def _take_train_freq(self, value: int | list[int | str]) -> None:
        count, unit = value if isinstance(value, list) else (value, "step")
        if unit == "step":
            self._set("algo.train_freq", count)
        else:
            self.differences.append("it updates after each step, not after each episode")
            self._set("algo.train_freq", 1)

    def _take_ent_coef(self, value: float | str) -> None:
        if isinstance(value, str) and value.startswith("auto_"):
            self._set("algo.ent_coef_init", value.removeprefix("auto_"))
        else:
            self._set("algo.ent_coef", value)

    def _take_replay_buffer_class(self, name: str) -> None:
        if name != "HerReplayBuffer":
            raise Refusal(f"rlcli has no replay {name}")
        self._set("algo.her", self.values["algo"].get("her", "future"))

    def _take_env_wrapper(self, value: str | Tree | list[str | Tree]) -> None:
        """Each wrapper is an import path, or a mapping from one path to its arguments."""
        wrappers = value if isinstance(value, list) else [value]
        for wrapper in wrappers:
            if isinstance(wrapper, dict):
                [(path, arguments)] = wrapper.items()
                self._add_wrapper(path, arguments)
            else:
                self._add_wrapper(wrapper, {})

    def _add_wrapper(self, path: str, arguments: Tree) -> None:
        match path.rpartition(".")[2], arguments:
            case "AtariWrapper", _:
                self._add_atari_wrappers(**arguments)
            case "FrameSkip", _:
                self._wrappers["frame_skip"] = {"skip": arguments.get("skip", 4)}
            case "YAMLCompatResizeObservation" | "ResizeObservation", {"shape": [height, width]}:
                self._wrappers["resize"] = {"height": height, "width": width}
            case "GrayscaleObservation", _:
                self._wrappers["color_reduction"] = {}
            case "TimeLimit", {"max_episode_steps": steps}:
                self._wrappers["time_limit"] = {"steps": steps}
            case name, _ if path.startswith(("gymnasium.wrappers.", "minigrid.wrappers.")):
                self._wrappers[name] = {"_target_": path, **arguments}
            case _:
                raise Refusal(f"rlcli has no counterpart of the wrapper {path}")

    def _add_atari_wrappers(self, terminal_on_life_loss: bool = True, **others: object) -> None:
        self.differences += [f"AtariWrapper's {key}={value} is left out" for key, value in others.items()]
        game = re.sub(r"^ALE/|(NoFrameskip|Deterministic)?-v\d+$", "", self._env_id)
        # The entry called `atari` is for any game. It is laid over the env file of that name, which has its own stack.
        is_for_any_game = game == "atari"
        kwargs = {"obs_type": "grayscale", "max_num_frames_per_episode": 108_000}
        if not is_for_any_game:
            kwargs["game"] = game
        self._set("env", {"id": "rlcli.envs.atari:Atari", "kwargs": kwargs})
        self._set("eval.max_steps", 27_000)
        self._wrappers |= {"noop_reset": {}, "max_observation": {}, "frame_skip": {}}
        if terminal_on_life_loss:
            self._wrappers["episodic_life"] = {"train_only": True}
        elif is_for_any_game:
            # This removes the env file's own.
            self._wrappers["episodic_life"] = None
        # A merge would put `fire_reset` after all of the env file's wrappers, so it names its place.
        self._wrappers |= {"fire_reset": {"before": "resize"}, "resize": {}, "clip_reward": {}}

    def _finish(self, entry: Tree) -> None:
        """Set the values that depend on several of the entry's keys."""
        algo = self.values["algo"]
        if self._wrappers:
            self.values["env"]["wrappers"] = self._wrappers
        if self.algo == "ppo_lstm":
            self._set("net.sequence_length", min(algo["n_steps"], algo["batch_size"]))
        if self.algo == "qrdqn":
            self._set("algo.adam_eps", 0.01 / algo["batch_size"])
        if self.algo == "ars":
            pairs = int(entry.get("n_delta", 8))
            self._take_n_delta(pairs)
            self._set("algo.n_top", min(int(entry.get("n_top", pairs)), pairs))
        if "noise_type" in entry and "noise_std" not in entry:
            raise Refusal("it has a noise_type but no noise_std")
        train_freq = entry.get("train_freq")
        trains_by_episode = isinstance(train_freq, list) and train_freq[1] != "step"
        if trains_by_episode and algo["gradient_steps"] > 0:
            self._set("algo.gradient_steps", 1)
