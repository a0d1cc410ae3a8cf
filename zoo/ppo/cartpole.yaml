steps: 100_000
algo:
  n_steps: 32
  batch_size: 256
  n_epochs: 20
  gae_lambda: 0.8
  learning_rate: linear(0.001, 0)
  clip_range: linear(0.2, 0)
  standardize_obs: false
  standardize_reward: false
