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
        self.algo, self._keys = algo, set(defaults["algo"]) - {"name", "_target_"}
        self.values, self.differences = merge({}, DEFAULTS[algo]), list[str]()
        self._env_id, self._stack = env_id, dict[str, Any]()
        if "n_timesteps" not in entry:
            raise Refusal("it has no n_timesteps")
        if masked := re.fullmatch(r"((\w+?)(Continuous)?)NoVel(-v\d+)", env_id):
            self._set("env.id", masked[1] + ("-v3" if masked[2] == "LunarLander" else masked[4]))
            self._stack["mask_observation"] = {"indices": _VELOCITIES.get(masked[2])}
        # The policy first, since its keyword arguments refine it; the frame stack last, as RL Zoo applies it.
        for key in sorted(entry, key=lambda key: (key != "policy", key == "frame_stack")):
            self._take(str(key), entry[key])
        self._finish(entry)

    def _set(self, key: str, value: Any) -> None:
        self.values = merge(self.values, nest(key, value))

    def _take(self, key: str, value: Any) -> None:
        if isinstance(value, str) and value.startswith("lin_"):
            value = f"linear({value[4:]}, 0)"
        elif key.endswith("_kwargs") or key == "normalize":
            value = parse(value, key)
        if handler := getattr(self, f"_take_{key}", None):
            handler(value)
        elif key in _RENAMED:
            self._set(_RENAMED[key], value)
        elif key in self._keys:
            self._set(f"algo.{key}", value)
        elif key not in _NEUTRAL or value != _NEUTRAL[key]:
            self.differences.append(f"{key}={value} has no counterpart, and is left out")

    def _take_policy_kwargs(self, values: Tree) -> None:
        for key, value in values.items():
            self._take(key, value)

    _take_replay_buffer_kwargs = _take_policy_kwargs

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
        elif name == "CnnPolicy" and "n_critics" in self._keys:
            self._set("net.image_hidden", self.values["net"]["hidden"])
            self.differences.append("the actor and the critics share one CNN")

    def _take_net_arch(self, layers: Any) -> None:
        actor, critic = (
            (layers.get("pi", []), layers.get("vf", layers.get("qf", [])))
            if isinstance(layers, dict)
            else (layers, None)
        )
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

    def _take_normalize(self, value: Any) -> None:
        options = dict(value) if isinstance(value, dict) else {"norm_obs": value, "norm_reward": value}
        self._set(
            "algo",
            {"standardize_obs": options.pop("norm_obs", True), "standardize_reward": options.pop("norm_reward", True)},
        )
        self.differences += [f"normalize's {key}={value} is left out" for key, value in options.items()]

    def _take_n_envs(self, count: int) -> None:
        # For ARS they are only the processes that share the population.
        self._set(
            "env.workers" if self.algo == "ars" else "env.n_envs", count if self.algo != "ars" or count > 1 else 0
        )

    def _take_n_delta(self, count: int) -> None:
        self._set("env.n_envs", 2 * count)

    def _take_train_freq(self, value: Any) -> None:
        count, unit = value if isinstance(value, list) else (value, "step")
        if unit != "step":
            self.differences.append("it updates after each step, not after each episode")
        self._set("algo.train_freq", count if unit == "step" else 1)

    def _take_ent_coef(self, value: Any) -> None:
        if isinstance(value, str) and value.startswith("auto_"):
            self._set("algo.ent_coef_init", value[5:])
        else:
            self._set("algo.ent_coef", value)

    def _take_replay_buffer_class(self, name: str) -> None:
        if name != "HerReplayBuffer":
            raise Refusal(f"rlcli has no replay {name}")
        self._set("algo.her", self.values["algo"].get("her", "future"))

    def _take_frame_stack(self, count: int) -> None:
        self._stack["frame_stack"] = {"n": count, "padding": "zeros"}

    def _take_env_wrapper(self, wrappers: Any) -> None:
        for wrapper in wrappers if isinstance(wrappers, list) else [wrappers]:
            ((path, arguments),) = dict[str, Any](wrapper if isinstance(wrapper, dict) else {wrapper: {}}).items()
            match path.rpartition(".")[2], arguments:
                case "AtariWrapper", _:
                    self._atari(**arguments)
                case "FrameSkip", _:
                    self._stack["frame_skip"] = {"skip": arguments.get("skip", 4)}
                case "YAMLCompatResizeObservation" | "ResizeObservation", {"shape": [height, width]}:
                    self._stack["resize"] = {"height": height, "width": width}
                case "GrayscaleObservation", _:
                    self._stack["color_reduction"] = {}
                case "TimeLimit", {"max_episode_steps": steps}:
                    self._stack["time_limit"] = {"steps": steps}
                case name, _ if path.startswith(("gymnasium.wrappers.", "minigrid.wrappers.")):
                    self._stack[name] = {"_target_": path, **arguments}
                case _:
                    raise Refusal(f"rlcli has no counterpart of the wrapper {path}")

    def _atari(self, terminal_on_life_loss: bool = True, **others: Any) -> None:
        self.differences += [f"AtariWrapper's {key}={value} is left out" for key, value in others.items()]
        game = re.sub(r"^ALE/|(NoFrameskip|Deterministic)?-v\d+$", "", self._env_id)
        kwargs = {"obs_type": "grayscale", "max_num_frames_per_episode": 108_000} | (
            {} if game == "atari" else {"game": game}
        )
        self._set("env", {"id": "rlcli.envs.atari:Atari", "kwargs": kwargs})
        self._set("eval.max_steps", 27_000)
        self._stack |= {"noop_reset": {}, "max_observation": {}, "frame_skip": {}}
        if terminal_on_life_loss or game == "atari":
            self._stack["episodic_life"] = {"train_only": True} if terminal_on_life_loss else None
        # The `atari` entry is laid over the env file of that name, which has a stack of its own.
        self._stack |= {"fire_reset": {"before": "resize"}, "resize": {}, "clip_reward": {}}

    def _finish(self, entry: Tree) -> None:
        algo = self.values["algo"]
        if self._stack:
            self.values["env"]["wrappers"] = self._stack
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
        if (
            isinstance(entry.get("train_freq"), list)
            and entry["train_freq"][1] != "step"
            and algo["gradient_steps"] > 0
        ):
            self._set("algo.gradient_steps", 1)
