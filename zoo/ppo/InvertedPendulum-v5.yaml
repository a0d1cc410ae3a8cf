# @package _global_
steps: 25000
algo:
  hold_statistics: true
  optimizer: muon
  n_steps: 128
  learning_rate: linear(0.005904109684881343, 0.0)
  gamma: 0.99
  gae_lambda: 0.906824348115885
  normalize_advantage: true
  use_sde: false
  sde_sample_freq: -1
  standardize_obs: true
  standardize_reward: true
  batch_size: 512
  n_epochs: 4
  clip_range: 0.12076896265255425
  clip_range_vf: null
  ent_coef: 0.0024376030915529076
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
  log_std_init: -0.306697939620314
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
  steps: 25000
  seeds: [779817787, 166318295, 1673055450, 22807190, 880447108, 501136100, 758253922, 1240151739, 1726344221, 818187962]
  returns: [1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0]
  mean: 1000.0
  interval: [1000.0, 1000.0]
  cost:
    processor: x86_64 with AVX2
    minutes: [0.029, 0.036, 0.029, 0.028, 0.027, 0.026, 0.026, 0.029, 0.026, 0.027]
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
    algo: ppo
    preset: none
    steps: 200000
    seeds: [779817787, 166318295, 1673055450, 22807190, 880447108, 501136100, 758253922, 1240151739, 1726344221, 818187962]
    returns: [1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0, 1000.0]
    mean: 1000.0
    interval: [1000.0, 1000.0]
  p_value: 0.0009765625
  alpha: 0.02
  trials:
    COMPLETE: 23
  tuning_seeds: [1796486060, 872174362, 1628461660, 496288404, 1554302602, 254433516, 296527913, 2113589166, 2033618075]
  time:
    target: 950.0
    tuned:
      reached: 10
      cost: 1.6400568547339125
      seconds: 1.6988666048015149
    baseline:
      reached: 10
      cost: 13.52641815652702
      seconds: 13.148965162999957
    saving: 0.8787515781520829
