steps: 400_000
algo:
  n_steps: 512
  learning_rate: linear(0.002, 0)
  gamma: 0.999
  gae_lambda: 0.98
  ent_coef: 0.01

evidence:
  format: 1
  metric: return
  objective: final
  steps: 400000
  seeds: [143294, 394828, 447309, 561683, 677512]
  returns: [91.06597212007222, 273.6963191596777, 247.36694321496955, 209.16922355174268, 256.85512552237503]
  mean: 215.63071671376747
  interval: [124.31061219744316, 306.9508212300918]
  settings:
    eval:
      every: 0
      episodes: 50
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
