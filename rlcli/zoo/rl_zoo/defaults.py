"""The arguments of Stable-Baselines3's algorithms and policies, by its names, with its defaults.

An entry is laid over these, and only then translated. So a preset states every value, and an argument that rlcli lacks
is a difference only where the entry changes it.
"""

from rlcli.base.trees import Tree

_SDE: Tree = {"use_sde": False, "sde_sample_freq": -1}
_ON_POLICY = _SDE | {
    "gamma": 0.99,
    "gae_lambda": 0.95,
    "n_steps": 2048,
    "normalize_advantage": True,
}
_ROLLOUT_BUFFER: Tree = {"rollout_buffer_class": None, "rollout_buffer_kwargs": None}
_LOSS_WEIGHTS: Tree = {"ent_coef": 0.0, "vf_coef": 0.5, "max_grad_norm": 0.5}
_PPO = (_ON_POLICY | _LOSS_WEIGHTS) | {
    "learning_rate": 3e-4,
    "batch_size": 64,
    "n_epochs": 10,
    "clip_range": 0.2,
    "clip_range_vf": None,
    "target_kl": None,
}
_OFF_POLICY: Tree = {
    "learning_rate": 1e-3,
    "gamma": 0.99,
    "buffer_size": 1_000_000,
    "learning_starts": 100,
    "batch_size": 256,
    "train_freq": 1,
    "gradient_steps": 1,
    "n_steps": 1,
    "replay_buffer_class": None,
    "replay_buffer_kwargs": None,
    "optimize_memory_usage": False,
}
_DQN = _OFF_POLICY | {
    "learning_rate": 1e-4,
    "batch_size": 32,
    "tau": 1.0,
    "train_freq": 4,
    "target_update_interval": 10_000,
    "exploration_fraction": 0.1,
    "exploration_initial_eps": 1.0,
    "exploration_final_eps": 0.05,
    "max_grad_norm": 10,
}
_DDPG = _OFF_POLICY | {"tau": 0.005, "action_noise": None}
_SOFT = (_OFF_POLICY | _SDE) | {
    "action_noise": None,
    "ent_coef": "auto",
    "target_entropy": "auto",
    "use_sde_at_warmup": False,
}
_SAC = _SOFT | {"learning_rate": 3e-4, "tau": 0.005, "target_update_interval": 1}

ARGUMENTS: dict[str, Tree] = {
    "a2c": (_ON_POLICY | _LOSS_WEIGHTS | _ROLLOUT_BUFFER)
    | {
        "learning_rate": 7e-4,
        "n_steps": 5,
        "gae_lambda": 1.0,
        "normalize_advantage": False,
        "use_rms_prop": True,
        "rms_prop_eps": 1e-5,
    },
    "ppo": _PPO | _ROLLOUT_BUFFER,
    "ppo_lstm": _PPO | {"n_steps": 128, "batch_size": 128},
    "trpo": (_ON_POLICY | _ROLLOUT_BUFFER)
    | {
        "learning_rate": 1e-3,
        "batch_size": 128,
        "target_kl": 0.01,
        "cg_max_steps": 15,
        "cg_damping": 0.1,
        "line_search_shrinking_factor": 0.8,
        "line_search_max_iter": 10,
        "n_critic_updates": 10,
        "sub_sampling_factor": 1,
    },
    "dqn": _DQN,
    "qrdqn": _DQN
    | {"learning_rate": 5e-5, "exploration_fraction": 0.005, "exploration_final_eps": 0.01, "max_grad_norm": None},
    "ddpg": _DDPG,
    "td3": _DDPG | {"policy_delay": 2, "target_policy_noise": 0.2, "target_noise_clip": 0.5},
    "sac": _SAC,
    "tqc": _SAC | {"top_quantiles_to_drop_per_net": 2},
    "crossq": _SOFT | {"policy_delay": 3},
    "ars": {
        "n_delta": 8,
        "n_top": None,
        "learning_rate": 0.02,
        "delta_std": 0.05,
        "zero_policy": True,
        "alive_bonus_offset": 0,
        "n_eval_episodes": 1,
    },
}

_POLICY: Tree = {
    "net_arch": None,
    "activation_fn": "ReLU",
    "features_extractor_class": None,
    "features_extractor_kwargs": None,
    "normalize_images": True,
    "optimizer_class": "Adam",
    "optimizer_kwargs": None,
}
_ACTOR_CRITIC = _POLICY | {
    "activation_fn": "Tanh",
    "ortho_init": True,
    "use_sde": False,
    "log_std_init": 0.0,
    "full_std": True,
    "use_expln": False,
    "squash_output": False,
    "share_features_extractor": True,
}
_TD3_POLICY = _POLICY | {"n_critics": 2, "share_features_extractor": False}
_SAC_POLICY = _TD3_POLICY | {"use_sde": False, "log_std_init": -3, "use_expln": False, "clip_mean": 2.0}

POLICY_ARGUMENTS: dict[str, Tree] = {
    "a2c": _ACTOR_CRITIC,
    "ppo": _ACTOR_CRITIC,
    "ppo_lstm": _ACTOR_CRITIC
    | {
        "lstm_hidden_size": 256,
        "n_lstm_layers": 1,
        "shared_lstm": False,
        "enable_critic_lstm": True,
        "lstm_kwargs": None,
    },
    "trpo": _ACTOR_CRITIC,
    "dqn": _POLICY,
    "qrdqn": _POLICY | {"n_quantiles": 200},
    "ddpg": _TD3_POLICY | {"n_critics": 1},
    "td3": _TD3_POLICY,
    "sac": _SAC_POLICY,
    "tqc": _SAC_POLICY | {"n_quantiles": 25},
    "crossq": _SAC_POLICY
    | {"batch_norm": True, "batch_norm_momentum": 0.01, "batch_norm_eps": 0.001, "renorm_warmup_steps": 100_000},
    "ars": {"net_arch": None, "activation_fn": "ReLU", "with_bias": True, "squash_output": True},
}

ATARI_WRAPPER: Tree = {
    "noop_max": 30,
    "frame_skip": 4,
    "screen_size": 84,
    "terminal_on_life_loss": True,
    "clip_reward": True,
    "action_repeat_probability": 0.0,
}
VEC_NORMALIZE: Tree = {
    "training": True,
    "norm_obs": True,
    "norm_reward": True,
    "clip_obs": 10.0,
    "clip_reward": 10.0,
    "gamma": 0.99,
    "epsilon": 1e-8,
    "norm_obs_keys": None,
}
HER_REPLAY: Tree = {
    "n_sampled_goal": 4,
    "goal_selection_strategy": "future",
    "copy_info_dict": False,
    "handle_timeout_termination": True,
}

ON_POLICY = "a2c", "ppo", "ppo_lstm", "trpo"
Q_LEARNING = "dqn", "qrdqn"
WITH_CRITICS = "ddpg", "td3", "sac", "tqc", "crossq"
