steps: 600_000
env:
  n_envs: 16
  wrappers:
    resize: {width: 40, height: 70}
    frame_stack: {n: 3}
net:
  channels: [16, 32]
  kernels: [8, 4]
  strides: [4, 2]
  features: 256
  pixels: center
  layer_norm: true
algo:
  n_steps: 64
  n_epochs: 4
  learning_rate: linear(0.001, 0)
  gamma: 0.99
  gae_lambda: 0.92
  ent_coef: linear(0.01, 0)
  vf_coef: 1.0
  standardize_reward: false
eval:
  every: 60_000
# A policy that wins every point can forget how to return the serve that follows a lost one.
callbacks:
  stop_at_return: {threshold: 19}
