steps: 150_000
env: {n_envs: 24}
algo:
  gamma: 0.99
  gae_lambda: 1.0
  ent_coef: 0.02
  kl_clip: linear(0.002, 0)
  damping: 0.1
