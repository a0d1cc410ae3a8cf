# @package _global_
steps: 64000
algo:
  hold_statistics: true
  optimizer: muon
  n_steps: 32
  learning_rate: linear(0.001, 0.0)
  gamma: 0.99
  gae_lambda: 0.8
  normalize_advantage: true
  use_sde: false
  sde_sample_freq: -1
  standardize_obs: false
  standardize_reward: false
  batch_size: 256
  n_epochs: 20
  clip_range: 0.2
  clip_range_vf: null
  ent_coef: 0.01
  vf_coef: 0.5
  max_grad_norm: 0.5
  target_kl: null
env:
  n_envs: 8
net:
  tables: true
  unit_free: true
  item_features: 32
  message_steps: 2
  encoder: auto
  hidden: [64, 64]
  critic_hidden: null
  activation: relu
  layer_norm: true
  orthogonal_init: true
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
  sequence_length: 32
engine: fastest

evidence:
  format: 3
  metric: return
  objective: time
  steps: 64000
  seeds: [678589786, 1002900997, 589597345, 2095429030, 127526276, 1913882323, 228482974, 184517629, 1766332356, 1395135471]
  returns: [-79.8, -72.5, -78.0, -82.7, -84.5, -87.6, -88.2, -80.0, -95.6, -79.1]
  mean: -82.8
  interval: [-87.43972055439025, -78.16027944560975]
  published: {score: -74, source: "RL Zoo's PPO, 1M steps"}
  cost:
    processor: x86_64 with AVX2
    minutes: [0.14, 0.17, 0.17, 0.18, 0.17, 0.14, 0.13, 0.14, 0.14, 0.13]
  task:
    observations: vector
    actions: discrete
    agents: one
    inputs: 6
    outputs: 3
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
    algo: ppo
    preset: none
    steps: 200000
    seeds: [678589786, 1002900997, 589597345, 2095429030, 127526276, 1913882323, 228482974, 184517629, 1766332356, 1395135471]
    returns: [-78.6, -80.3, -82.4, -91.9, -80.7, -97.6, -78.8, -76.8, -94.0, -75.1]
    mean: -83.61999999999999
    interval: [-89.264403226541, -77.97559677345897]
  p_value: 0.0009765625
  alpha: 0.02
  trials:
    COMPLETE: 5
  tuning_seeds: [186890620, 1804893388, 1728337964, 2043009872, 292891830, 238329735, 1451571783, 21024004, 469209798]
  time:
    target: -100.0
    tuned:
      reached: 10
      cost: 7.769154620190712
      seconds: 9.059175183001207
    baseline:
      reached: 8
      cost: 15.591826791517981
      seconds: 20.172664376708052
    saving: 0.5017162052866593
