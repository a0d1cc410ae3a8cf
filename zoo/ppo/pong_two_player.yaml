# The one-player preset's network and settings, for self-play.
# Unverified. One run of 10,240 steps trained without error, and had not yet learned to play.
env:
  n_envs: 8
  wrappers:
    resize: {width: 40, height: 70}
    frame_stack: {n: 3}
net: {channels: [16, 32], kernels: [8, 4], strides: [4, 2], features: 256, pixels: center, layer_norm: true}
algo:
  n_steps: 64
  n_epochs: 4
  learning_rate: linear(0.0005, 0)
  gae_lambda: 0.92
  ent_coef: 0.01
  vf_coef: 1.0
  standardize_reward: false
