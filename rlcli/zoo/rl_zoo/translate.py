"""One RL Zoo entry as a preset. Every key is translated, named as a difference, or refuses the entry."""

import re

from rlcli.base.credentials import Marks, conceal
from rlcli.base.trees import Tree, merge
from rlcli.envs.wrappers.stack import layers_of
from rlcli.zoo.rl_zoo.defaults import ARGUMENTS, HER_REPLAY, Q_LEARNING, VEC_NORMALIZE, WITH_CRITICS
from rlcli.zoo.rl_zoo.draft import Draft, keyword_arguments, require_plain
from rlcli.zoo.rl_zoo.env import EnvTranslation, over_stack
from rlcli.zoo.rl_zoo.literals import Refusal, last_part, parse
from rlcli.zoo.rl_zoo.policy import take_policy

# The keys whose text RL Zoo evaluates.
_EXPRESSIONS = "policy_kwargs", "replay_buffer_class", "replay_buffer_kwargs", "normalize"
# They bear only on what is logged.
_LOGGING = "monitor_kwargs", "stats_window_size"
_LINEAR = re.compile(r"lin(ear)?_(?P<start>[\d.eE+-]+)")
# rlcli's own options, at the values that do what Stable-Baselines3 does.
_OWN_OPTIONS: dict[str, Tree] = {
    "ppo": {"optimizer": "adam"},
    "ppo_lstm": {"optimizer": "adam"},
    "dqn": {"double": False, "dueling": False},
    "qrdqn": {"double": False, "dueling": False},
    "ddpg": {"policy_delay": 1, "target_policy_noise": 0.0, "target_noise_clip": 0.0},
    "sac": {"policy_delay": 1},
    "tqc": {"policy_delay": 1},
    "ars": {"gamma": 1.0},
}
# Where ARS's episodes are cut, in an env that states no limit.
_ARS_EPISODE = 2000
_NO_CLIPPING = 1e9


def translate(algo: str, env_id: str, entry: Tree, defaults: Tree) -> Draft:
    """`defaults` is the config that rlcli composes with no preset. A value of the wrong type may raise anything."""
    for key in ("n_timesteps", "policy"):
        if key not in entry:
            raise Refusal(f"it has no {key}")
    entry = {key: parse(value, key) if key in _EXPRESSIONS else value for key, value in entry.items()}
    require_plain(entry, "")
    entry = {key: conceal(value, str(key), Marks()) for key, value in entry.items()}
    draft = Draft()
    draft.set("steps", int(float(entry.pop("n_timesteps"))))

    # Each step takes its own keys out of these.
    left = ARGUMENTS[algo] | {key: value for key, value in entry.items() if key not in _LOGGING}
    draft.set("env.n_envs", left.pop("n_envs", 1))
    env = EnvTranslation(draft, env_id)
    env.take(left)
    # RL Zoo cuts no episode of an evaluation.
    draft.set("eval.max_steps", max(env.step_limit or 0, defaults["eval"]["max_steps"]))
    _take_stack(draft, env.stack, defaults["env"]["wrappers"])
    given = keyword_arguments(left.pop("policy_kwargs", None), "policy_kwargs")
    take_policy(draft, algo, left.pop("policy"), given, left)
    _take_normalize(draft, left.pop("normalize", False), entry, is_stacked="frame_stack" in env.stack)
    if algo in (*Q_LEARNING, *WITH_CRITICS):
        _take_replay(draft, left)
        _take_train_freq(draft, left)
    if algo in WITH_CRITICS:
        _take_noise(draft, left)
    if algo in Q_LEARNING and left["max_grad_norm"] is None:
        left["max_grad_norm"] = _NO_CLIPPING
    if algo in ("sac", "tqc", "crossq"):
        _take_temperature(draft, left)
    if algo == "ppo_lstm":
        draft.set("net.sequence_length", min(left["n_steps"], left["batch_size"]))
    if algo == "ars":
        _take_population(draft, left, env.step_limit)

    draft.set("algo", _OWN_OPTIONS.get(algo, {}))
    for key in ARGUMENTS[algo]:
        if key in left and key in defaults["algo"]:
            draft.set(f"algo.{key}", _with_schedule(left.pop(key)))
    draft.leave_out(left, ARGUMENTS[algo])
    return draft


def _with_schedule(value: object) -> object:
    schedule = _LINEAR.fullmatch(value) if isinstance(value, str) else None
    return f"linear({schedule['start']}, 0)" if schedule else value


def _take_stack(draft: Draft, stack: Tree, below: Tree) -> None:
    """`below` is the stack of the env file that the preset is laid over."""
    if not stack:
        return
    layer = over_stack(stack, below)
    merged = merge(below, layer, "env.wrappers")
    if [part.name for part in layers_of(merged, True)] != [part.name for part in layers_of(stack, True)]:
        raise Refusal("its wrappers are in another order than those of env=atari. envs=[ID] imports it for one game")
    draft.set("env.wrappers", layer)


def _take_normalize(draft: Draft, value: object, entry: Tree, is_stacked: bool) -> None:
    if not isinstance(value, dict) and value not in (True, False, None):
        raise Refusal(f"normalize={value} should be true, false or VecNormalize's arguments")
    options = VEC_NORMALIZE | (value if isinstance(value, dict) else dict.fromkeys(["norm_obs", "norm_reward"], value))
    if "gamma" in entry:
        # RL Zoo then gives it the algorithm's.
        del options["gamma"]
    observations, rewards = bool(options.pop("norm_obs")), bool(options.pop("norm_reward"))
    draft.set("algo", {"standardize_obs": observations, "standardize_reward": rewards})
    if observations:
        draft.with_images.append("images are not standardised")
    if observations and is_stacked:
        draft.differences.append("frames are standardised after they are stacked, not before")
    draft.leave_out(options, VEC_NORMALIZE, "normalize's ")


def _take_replay(draft: Draft, left: Tree) -> None:
    name = last_part(left.pop("replay_buffer_class") or "ReplayBuffer")
    if name not in ("ReplayBuffer", "DictReplayBuffer", "HerReplayBuffer"):
        raise Refusal(f"rlcli has no replay {name}")
    options = HER_REPLAY | keyword_arguments(left.pop("replay_buffer_kwargs"), "replay_buffer_kwargs")
    draft.set("algo", {"prioritized": False, "her": None})
    if name == "HerReplayBuffer":
        draft.set("algo.her", last_part(options.pop("goal_selection_strategy")).lower())
        draft.set("algo.n_sampled_goal", options.pop("n_sampled_goal"))
        # Stable-Baselines3 sums several rewards only in its own choice of replay.
        left["n_steps"] = 1
    # Hindsight goals were once optionally drawn in advance.
    draft.leave_out(options, HER_REPLAY | {"online_sampling": True})


def _take_train_freq(draft: Draft, left: Tree) -> None:
    match left["train_freq"]:
        case [count, "step"]:
            left["train_freq"] = count
        case [_, "episode"]:
            draft.differences.append("it updates after each step, not after each episode")
            left["train_freq"] = 1
            left["gradient_steps"] = min(left["gradient_steps"], 1)


def _take_noise(draft: Draft, left: Tree) -> None:
    kind = left.pop("noise_type", None)
    if kind is None:
        draft.set("algo", {"noise_type": "normal", "noise_std": 0.0})
    elif "noise_std" not in left:
        raise Refusal("it has a noise_type but no noise_std")
    else:
        # RL Zoo looks for these words anywhere in the text.
        known = next((known for known in ("normal", "ornstein-uhlenbeck") if known in kind), kind)
        draft.set("algo", {"noise_type": known, "noise_std": left.pop("noise_std")})


def _take_temperature(draft: Draft, left: Tree) -> None:
    """`auto_0.1` is a learned temperature that starts at 0.1."""
    kind, _, start = str(left["ent_coef"]).partition("_")
    draft.set("algo.ent_coef_init", float(start) if kind == "auto" and start else 1.0)
    if kind == "auto":
        left["ent_coef"] = "auto"


def _take_population(draft: Draft, left: Tree, step_limit: int | None) -> None:
    """ARS tries each perturbation in both directions, each in an env of its own. Its `n_envs` are only processes."""
    pairs, processes = int(left.pop("n_delta")), draft.values["env"]["n_envs"]
    draft.set("env", {"n_envs": 2 * pairs, "workers": processes if processes > 1 else 0})
    left["n_top"] = min(int(left["n_top"] or pairs), pairs)
    draft.set("algo.max_episode_steps", step_limit or _ARS_EPISODE)
    if step_limit is None:
        draft.differences.append(f"episodes are cut at {_ARS_EPISODE} steps, as no limit of the env's own is known")
