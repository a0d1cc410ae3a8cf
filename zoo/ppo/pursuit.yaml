steps: 24_000
algo:
  n_steps: 32
  gamma: 0.95
  gae_lambda: 0.8
# Games are long: the usual ten evaluations would double the time.
eval: {every: 0, deterministic: false}

evidence:
  format: 3
  metric: return
  objective: final
  steps: 24000
  seeds: [133476, 287092, 392910, 471487]
  returns: [-7.497437499999984, -8.70774999999998, -14.104734375000039, -21.984656250000004]
  mean: -13.073644531250002
  interval: [-23.57348279987916, -2.5738062626208436]
  test:
    episodes: 10
    seed: 181612
  cost:
    processor: x86_64 with AVX2
    minutes: [2.1, 2.2, 2.1, 2.2]
  task:
    observations: vector
    actions: discrete
    agents: cooperative
    inputs: 147
    outputs: 5
  settings:
    eval:
      every: 0
      after: 0
      min_train_return: null
      episodes: 10
      cases: null
      deterministic: false
      metric: return
      seed: 0
      n_envs: 10
      resize_batch: true
      max_steps: 10000
      opponent: random
      baseline: null
      baseline_wrappers: null
      env: {}
  date: '2027-01-02'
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
