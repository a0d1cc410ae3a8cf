steps: 8000
net: {channels: [8, 16], kernels: [8, 4], strides: [6, 3], features: 64, pixels: center, layer_norm: true}
algo:
  n_steps: 32
  n_epochs: 3
  learning_rate: linear(0.001, 0)
  gamma: 0.9
  gae_lambda: 0.9
  clip_range: 0.3
