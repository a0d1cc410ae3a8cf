steps: 400_000
env: {n_envs: 32}
net: {hidden: [128, 128], activation: relu}
algo:
  n_steps: 64
  n_epochs: 4
  learning_rate: linear(0.002, 0)
  gamma: 1.0
  gae_lambda: 0.8
  ent_coef: linear(0.3, 0.05)
  standardize_obs: false
  standardize_reward: false
