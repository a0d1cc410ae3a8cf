steps: 120_000
algo:
  gamma: 0.99
  n_steps: 32
  normalize_advantage: true
  ent_coef: 0.02
  learning_rate: linear(0.001, 0)
  standardize_obs: false
