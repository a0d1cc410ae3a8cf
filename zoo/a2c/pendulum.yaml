algo:
  gamma: 0.9
  gae_lambda: 0.9
  n_steps: 16
  normalize_advantage: true
  learning_rate: linear(0.005, 0)
