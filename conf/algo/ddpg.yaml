# Deep deterministic policy gradient: TD3 with one critic, no delay and no target noise.
defaults: [td3, _self_]
algo:
  n_critics: 1
  policy_delay: 1
  tau: 0.01
  target_policy_noise: 0.0
