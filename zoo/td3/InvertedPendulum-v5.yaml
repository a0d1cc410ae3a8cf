# @package _global_
steps: 7000
algo:
  dataset: null
  dataset_share: 0.5
  offline: false
  freeze_statistics: true
  critic_warmup: 2000
  learning_rate: 0.0013273308987155551
  gamma: 0.98
  buffer_size: 1000000
  learning_starts: 500
  batch_size: 32
  train_freq: 4
  gradient_steps: -1
  tau: 0.053393071657076276
  n_steps: 1
  prioritized: false
  priority_alpha: 0.6
  priority_beta: linear(0.4, 1)
  her: null
  n_sampled_goal: 4
  burn_in: 8
  save_replay: true
  standardize_obs: true
  standardize_reward: true
  n_critics: 2
  policy_delay: 2
  noise_type: normal
  noise_std: 0.3688073317494172
  target_policy_noise: 0.2
  target_noise_clip: 0.5
env:
  n_envs: 1
net:
  tables: true
  unit_free: true
  item_features: 32
  message_steps: 2
  encoder: auto
  hidden: [128, 128]
  critic_hidden: null
  activation: relu
  layer_norm: false
  orthogonal_init: false
  log_std_init: 0.0
  use_expln: false
  shared: null
  critic_only: []
  channels: [32, 64, 64]
  kernels: [8, 4, 3]
  strides: [4, 2, 1]
  features: 512
  image_hidden: []
  pixels: scale
  memory: null
  memory_size: 64
  sequence_length: 16
engine: fastest

evidence:
  format: 3
  metric: return
  objective: time
  steps: 7000
  seeds: [1774456890, 1739600927, 432173972, 1881002363, 1737168138, 1340250072, 1528910957, 629074614, 2103982094, 464196677]
  returns: [1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0]
  mean: 1000.0
  interval: [1000.0, 1000.0]
  cost:
    processor: x86_64 with AVX2
    minutes: [0.057, 0.057, 0.06, 0.059, 0.054, 0.057, 0.055, 0.055, 0.055, 0.059]
  task:
    observations: vector
    actions: continuous
    agents: one
    inputs: 4
    outputs: 1
  settings:
    engine: fastest
    eval:
      after: 0
      min_train_return: null
      resize_batch: true
      cases: null
      baseline: null
      baseline_wrappers: null
      opponent_weights: null
      every: auto
      episodes: 10
      deterministic: true
      metric: return
      seed: null
      n_envs: 10
      max_steps: 10000
      opponent: random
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
  baseline:
    algo: td3
    preset: none
    steps: 20000
    seeds: [1774456890, 1739600927, 432173972, 1881002363, 1737168138, 1340250072, 1528910957, 629074614, 2103982094, 464196677]
    returns: [1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0]
    mean: 1000.0
    interval: [1000.0, 1000.0]
  p_value: 0.00390625
  alpha: 0.02
  trials:
    COMPLETE: 42
  tuning_seeds: [2093022691, 1057152085, 1767027790, 1210980840, 791404290, 971962071, 1794071991, 151458396, 815670409]
  time:
    target: 950.0
    tuned:
      reached: 8
      cost: 3.669139716330311
      seconds: 3.403666075122601
    baseline:
      reached: 9
      cost: 20.44844305854478
      seconds: 20.249719163064945
    saving: 0.8205663039564721
