steps: 120_000
net: {hidden: [64], activation: relu, orthogonal_init: false}
algo:
  n_steps: 32
  gae_lambda: 0.8
  clip_range: linear(0.2, 0)
