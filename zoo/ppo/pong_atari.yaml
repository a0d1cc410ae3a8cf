# A run stops once it wins, so the budget is only a limit. The schedules cover its first 300,000 steps or so.
steps: 3_000_000
# The network is too small for more threads to repay waking them.
threads: 1
env:
  n_envs: 8
  wrappers:
    # The score's digits are far larger than the ball, and say nothing about it.
    crop: {top: 34, bottom: 16, before: resize}
    resize: {width: 40, height: 40}
    frame_stack: {n: 3}
net:
  channels: [16, 32]
  kernels: [6, 3]
  strides: [3, 2]
  features: 128
  pixels: standardize
  layer_norm: true
algo:
  optimizer: muon
  n_steps: 128
  n_epochs: 4
  # Large steps find a winning shot, and only small ones make it reliable.
  learning_rate: linear(0.003, 0.0002, 0.1)
  gamma: 0.99
  gae_lambda: 0.95
  # With less at the start, the policy can stop exploring before it has learned to hit the ball.
  ent_coef: linear(0.01, 0.002, 0.08)
eval:
  every: 25_000
  min_train_return: 13
  # The no-ops give four kinds of start, and a policy may win only some. This many games seldom miss one.
  episodes: 20
  n_envs: 20
checkpoint:
  every: 50_000
log:
  every: 5_000
callbacks:
  stop_at_return: {threshold: 19.5}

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
