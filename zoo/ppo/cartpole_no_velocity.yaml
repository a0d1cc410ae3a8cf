steps: 100_000
net: {memory: lstm, hidden: [64], activation: relu, orthogonal_init: false}
algo:
  n_steps: 32
  n_epochs: 10
  gae_lambda: 0.8
  clip_range: linear(0.2, 0)
