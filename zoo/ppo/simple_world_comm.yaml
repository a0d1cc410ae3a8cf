# The score is the mean over both teams.
steps: 25_000
algo:
  n_steps: 50
  n_epochs: 8
  gamma: 0.95
  gae_lambda: 0.8

evidence:
  format: 3
  metric: return
  objective: final
  steps: 25000
  seeds: [119461, 183523, 702574, 866173, 914026]
  returns: [5.867655304567586, 4.532415107062163, 7.977860761233159, 6.831561594836902, 4.643687642603322]
  mean: 5.970636082060627
  interval: [4.1489389096525295, 7.792333254468724]
  test:
    episodes: 100
    seed: 963624
  cost:
    processor: x86_64 with AVX2
    minutes: [0.8, 0.79, 0.85, 0.8, 0.82]
  task:
    observations: vector
    actions: discrete
    agents: cooperative
    inputs: 34
    outputs: 20
  settings:
    eval:
      every: 0
      after: 0
      min_train_return: null
      episodes: 10
      cases: null
      deterministic: true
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
