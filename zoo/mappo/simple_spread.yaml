steps: 50_000
algo:
  n_steps: 50
  n_epochs: 8
  learning_rate: linear(0.002, 0)
  gamma: 0.9
  gae_lambda: 0.8
  ent_coef: 0.01
