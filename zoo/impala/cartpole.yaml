steps: 120_000
algo:
  gamma: 0.99
  gae_lambda: 1.0
  ent_coef: 0.01
  learning_rate: linear(0.001, 0)

evidence:
  format: 1
  metric: return
  objective: final
  steps: 120000
  seeds: [95535, 310767, 360646, 771350, 777709]
  returns: [500.0, 500.0, 500.0, 385.42, 500.0]
  mean: 477.084
  interval: [413.4589839692874, 540.7090160307126]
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
