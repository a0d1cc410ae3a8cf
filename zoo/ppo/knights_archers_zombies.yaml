# The score is the kills of an average agent.
steps: 14_000
env:
  # A knight's observation looks like an archer's, so each kind gets a policy.
  policies: {archers: archer_*, knights: knight_*}
  wrappers:
    # Without this, 80,000 steps barely beat random play.
    frame_skip: {skip: 4}
algo:
  n_steps: 32
  batch_size: 128
  learning_rate: linear(0.002, 0)
  gamma: 0.98
  gae_lambda: 0.9
  standardize_obs: false
eval: {deterministic: false}

evidence:
  format: 3
  metric: return
  objective: final
  steps: 14000
  seeds: [124147, 230249, 533815, 747008, 798148]
  returns: [1.4916666666666667, 1.2916666666666667, 2.2583333333333333, 2.1166666666666667, 2.175]
  mean: 1.8666666666666665
  interval: [1.3175821869687456, 2.4157511463645873]
  test:
    episodes: 30
    seed: 251031
  cost:
    processor: x86_64 with AVX2
    minutes: [1.0, 0.96, 0.94, 0.95, 0.94]
  task:
    observations: vector
    actions: discrete
    agents: cooperative
    inputs: 135
    outputs: 6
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
