# Unverified. One run, on one seed, scored +5 over 5 games.
steps: 300_000
env:
  n_envs: 16
  wrappers:
    resize: {width: 40, height: 70}
    frame_stack: {n: 3}
net: {channels: [16, 32], kernels: [8, 4], strides: [4, 2], features: 256, pixels: center}
algo:
  n_steps: 32
  batch_size: 128
  n_epochs: 3
  learning_rate: linear(0.0005, 0.0001)
  q_lambda: 0.8
  exploration_fraction: 0.1
  standardize_reward: false
eval: {every: 0}
