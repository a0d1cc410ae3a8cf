"""A zip's hyperparameters and network, written as the RL Zoo entry that would train such an agent."""

import math
import re

from rlcli.base.trees import Tree
from rlcli.zoo.rl_zoo.defaults import ARGUMENTS, ON_POLICY, POLICY_ARGUMENTS, Q_LEARNING
from rlcli.zoo.rl_zoo.literals import Refusal, last_part
from rlcli.zoo.sb3.archive import Archive, attributes_of, class_path
from rlcli.zoo.sb3.spaces import numbers_in
from rlcli.zoo.sb3.weights import hidden_widths

_EXTRACTORS = "FlattenExtractor", "NatureCNN", "CombinedExtractor"
# rlcli's networks have these options at these values alone.
_FIXED = {
    "squash_output": False,
    "clip_mean": 2.0,
    "sde_net_arch": None,
    "n_lstm_layers": 1,
    "shared_lstm": False,
    "enable_critic_lstm": True,
    "lstm_kwargs": None,
}
# These are carried over in the weights.
_IN_WEIGHTS = "net_arch", "normalize_images", "full_std"
_SCHEDULE = re.compile(r"(?P<kind>Constant|SimpleLinear|Linear)Schedule\((?P<arguments>.*)\)")


def network_of(archive: Archive, is_dict: bool) -> Tree:
    """The entry's `policy` and `policy_kwargs`."""
    algo, given = archive.algo, archive.policy_kwargs
    if not archive.data.get("use_sde"):
        # Only gSDE clips the mean.
        given.pop("clip_mean", None)
    for key, value in given.items():
        if key in _FIXED and value != _FIXED[key] and value != {}:
            raise Refusal(f"its policy has {key}={value}, which rlcli's networks lack")
        if key not in POLICY_ARGUMENTS[algo] and key not in _FIXED:
            raise Refusal(f"its policy has the argument {key}, which rlcli doesn't know")
    kwargs = {key: value for key, value in given.items() if key not in (*_FIXED, *_IN_WEIGHTS)}

    extractor = class_path(kwargs.pop("features_extractor_class", ""))
    if extractor and extractor not in [f"stable_baselines3.common.torch_layers.{name}" for name in _EXTRACTORS]:
        raise Refusal(f"it has the custom features extractor {extractor}")
    if "activation_fn" in kwargs:
        activation = class_path(kwargs["activation_fn"])
        if activation != f"torch.nn.modules.activation.{last_part(activation)}":
            raise Refusal(f"it has the custom activation {activation}")
        kwargs["activation_fn"] = last_part(activation)
    if "optimizer_class" in kwargs:
        kwargs["optimizer_class"] = last_part(class_path(kwargs["optimizer_class"]))
    if not isinstance(kwargs.get("optimizer_kwargs"), dict):
        kwargs.pop("optimizer_kwargs", None)

    # The tensors give the sizes, since the defaults and the meaning of `net_arch` have changed between versions.
    cnn_widths = [len(bias) for name, bias in archive.weights.items() if name.endswith(".linear.0.bias")]
    kind = "MultiInput" if is_dict else "Cnn" if cnn_widths else "Mlp"
    width_key = "cnn_output_dim" if is_dict else "features_dim"
    kwargs["features_extractor_kwargs"] = {width_key: cnn_widths[0]} if cnn_widths else None
    actor, critic = hidden_widths(archive)
    kwargs["net_arch"] = actor if algo in Q_LEARNING else {"pi": actor, "vf" if algo in ON_POLICY else "qf": critic}
    return {"policy": kind + ("LstmPolicy" if algo == "ppo_lstm" else "Policy"), "policy_kwargs": kwargs}


def hyperparameters_of(archive: Archive, notes: list[str]) -> Tree:
    """For an agent that has no config.yml."""
    data, defaults = archive.data, ARGUMENTS[archive.algo]
    entry: Tree = {"n_envs": data.get("n_envs", 1)}
    for key in [key for key in defaults if key in data and not key.endswith(("_class", "_kwargs", "action_noise"))]:
        value = data[key]
        if isinstance(value, dict):
            value = _train_freq(data) if key == "train_freq" else _schedule(value)
            if value is None:
                notes.append(f"Its {key} is stored only as a pickle, so further training takes {defaults[key]}.")
                continue
        entry[key] = value
    if "her_replay_buffer" in str(attributes_of(data.get("replay_buffer_class")).get("__module__")):
        entry["replay_buffer_class"] = "HerReplayBuffer"
        options = attributes_of(data.get("replay_buffer_kwargs"))
        entry["replay_buffer_kwargs"] = {key: options[key] for key in options if "goal" in key}
    noise = data.get("action_noise")
    if isinstance(noise, dict):
        kind = (
            "ornstein-uhlenbeck" if "OrnsteinUhlenbeck" in f"{noise[':type:']}{noise.get('_base_noise')}" else "normal"
        )
        if sigma := numbers_in(noise.get("_sigma") or str(noise.get("_base_noise")).partition("sigma=")[2]):
            entry |= {"noise_type": kind, "noise_std": sum(sigma) / len(sigma)}
        else:
            notes.append("Its action_noise is stored only as a pickle, so further training has none.")
    return entry


def _schedule(saved: Tree) -> float | str | None:
    """A schedule whose attributes are shown, as a number or in RL Zoo's form."""
    if "initial_value" in saved:
        return f"lin_{saved['initial_value']}"
    if "val" in saved:
        return float(saved["val"])
    if "start" in saved and (saved.get("end"), saved.get("end_fraction")) == (0, 1):
        return f"lin_{saved['start']}"
    if found := _SCHEDULE.fullmatch(str(saved.get("value_schedule"))):
        return _schedule({name: float(value) for name, value in re.findall(r"(\w+)=([\d.e+-]+)", found["arguments"])})
    return None


def _train_freq(data: Tree) -> int | None:
    """The zip has it only as a pickle, but the counts of steps and of updates imply it."""
    steps = (data["num_timesteps"] - data["learning_starts"]) / data.get("n_envs", 1)
    if min(steps, data.get("_n_updates", 0), data["gradient_steps"]) <= 0:
        return None
    return max(round(steps * data["gradient_steps"] / data["_n_updates"]), 1)


def progress_of(archive: Archive) -> Tree:
    """The keys of `algo` by which further training goes on from where the agent was."""
    if archive.algo in Q_LEARNING and archive.steps:
        return {"exploration_initial_eps": archive.data["exploration_rate"]}
    if "log_ent_coef" in archive.variables:
        return {"ent_coef_init": math.exp(archive.variables["log_ent_coef"].item())}
    return {}
