steps: 120_000
algo:
  gamma: 0.99
  gae_lambda: 1.0
  ent_coef: 0.01
  learning_rate: linear(0.001, 0)
