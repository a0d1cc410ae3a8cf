steps: 2048
algo:
  n_steps: 32

evidence:
  format: 2
  metric: return
  objective: final
  steps: 2048
  seeds: [658083, 714688]
  returns: [-500.0, -500.0]
  mean: -500.0
  interval: [-500.0, -500.0]
  test:
    episodes: 2
    seed: 346415
  settings:
    eval:
      every: auto
      min_train_return: null
      episodes: 10
      deterministic: true
      metric: return
      seed: 0
      n_envs: 10
      max_steps: 10000
      opponent: random
      env: {}
  date: '2026-12-29'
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
