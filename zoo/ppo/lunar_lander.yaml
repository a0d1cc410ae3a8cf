steps: 400_000
algo:
  n_steps: 512
  learning_rate: linear(0.002, 0)
  gamma: 0.999
  gae_lambda: 0.98
  ent_coef: 0.01
