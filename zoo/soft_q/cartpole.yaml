steps: 40_000
net: {hidden: [64, 64]}
algo:
  n_steps: 8
  batch_size: 128
  gradient_steps: 3
  learning_rate: linear(0.002, 0)
  exploration_final_eps: 0.15
  standardize_obs: true
  ent_coef: 0.5
