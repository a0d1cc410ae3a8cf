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

evidence:
  format: 1
  metric: return
  objective: final
  steps: 600000
  seeds: [1004, 1005, 1006]
  returns: [19.6, 19.1, 19.6]
  mean: 19.433333333333334
  interval: [18.716224545041758, 20.15044212162491]
  settings:
    callbacks:
      stop_at_return:
        threshold: 19
    eval:
      every: 60000
      episodes: 10
      deterministic: true
      metric: return
      seed: null
      n_envs: 10
      max_steps: 27000
      opponent: random
      env: {}
  date: '2026-12-25'
  versions:
    rlcli: 0.1.0
    python: 3.11.7
    torch: 2.13.0+cpu
    numpy: 2.4.6
    gymnasium: 1.4.0
    pettingzoo: 1.28.0
    ale-py: 0.12.1
    mujoco: 4.2.0
    box2d: 2.3.10
