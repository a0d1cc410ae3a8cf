steps: 80_000
algo:
  gamma: 0.99
  n_steps: 64
  ent_coef: 0.02
  kl_clip: linear(0.002, 0)
  standardize_obs: false
