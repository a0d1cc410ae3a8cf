steps: 300_000
env: {n_envs: 16}
algo:
  n_steps: 32
  gamma: 0.99
  gae_lambda: 1.0
  ent_coef: 0.01
  learning_rate: linear(0.001, 0)
