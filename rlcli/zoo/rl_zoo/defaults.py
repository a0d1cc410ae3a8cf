"""Stable-Baselines3's defaults, under rlcli's keys, for whatever an entry leaves out."""

from rlcli.base.trees import Tree, merge


def _over(base: Tree, net: Tree | None = None, **algo: object) -> Tree:
    """`base`, with these values under `net` and `algo`."""
    return merge(base, {"algo": algo, "net": net or {}})


_ALL = {
    "algo": {"gamma": 0.99, "standardize_obs": False, "standardize_reward": False},
    "net": {"hidden": [64, 64], "activation": "relu", "orthogonal_init": False},
    "env": {"n_envs": 1},
}
_ON_POLICY = merge(
    _over(_ALL, {"activation": "tanh", "orthogonal_init": True}, gae_lambda=0.95, n_steps=2048),
    # Its on-policy algorithms clip actions to the bounds without scaling them.
    {"env": {"scale_actions": False}},
)
_PPO = _over(_ON_POLICY, learning_rate=3e-4, batch_size=64, n_epochs=10)
_REPLAY = _over(_ALL, buffer_size=1_000_000, learning_starts=100, gradient_steps=1, n_steps=1)
_DQN = _over(
    _REPLAY,
    learning_rate=1e-4,
    batch_size=32,
    train_freq=4,
    target_update_interval=10_000,
    exploration_fraction=0.1,
    exploration_final_eps=0.05,
    double=False,
)
_CRITICS = _over(_REPLAY, learning_rate=1e-3, batch_size=256, train_freq=1, tau=0.005, noise_std=0.0)
_TD3 = _over(_CRITICS, {"hidden": [400, 300]})
_SAC = _over(_CRITICS, {"hidden": [256, 256], "log_std_init": -3}, learning_rate=3e-4, ent_coef_init=1.0)

DEFAULTS: dict[str, Tree] = {
    "a2c": _over(_ON_POLICY, learning_rate=7e-4, n_steps=5, gae_lambda=1.0, use_rms_prop=True),
    "ppo": _PPO,
    "ppo_lstm": _over(_PPO, {"memory_size": 256, "shared": False}, n_steps=128, batch_size=128),
    "trpo": _over(_ON_POLICY, batch_size=128, cg_max_steps=15),
    "dqn": _DQN,
    "qrdqn": _over(
        _DQN,
        learning_rate=5e-5,
        exploration_fraction=0.005,
        exploration_final_eps=0.01,
        n_quantiles=200,
        max_grad_norm=1e9,
    ),
    "ddpg": _TD3,
    "td3": _TD3,
    "sac": _SAC,
    "tqc": _SAC,
    "crossq": _over(_SAC, {"critic_hidden": [1024, 1024]}, learning_rate=1e-3),
    "ars": merge(
        _over(_ALL, gamma=1.0, learning_rate=0.02, delta_std=0.05, zero_policy=True, max_episode_steps=2000),
        {"env": {"scale_actions": False}},
    ),
}
