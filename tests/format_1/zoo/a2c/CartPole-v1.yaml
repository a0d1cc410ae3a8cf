# @package _global_
steps: 512
algo:
  n_steps: 16
tracking:
  mlflow: false

evidence:
  format: 1
  metric: return
  objective: final
  steps: 512
  seeds: [370611, 640882, 683340]
  returns: [38.5, 52.0, 12.5]
  mean: 34.333333333333336
  interval: [-15.540538923622329, 84.20720559028899]
  settings:
    eval:
      every: auto
      episodes: 2
      deterministic: true
      metric: return
      seed: null
      n_envs: 10
      max_steps: 10000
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
