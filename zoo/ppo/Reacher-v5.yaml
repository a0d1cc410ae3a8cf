# @package _global_
steps: 60000
algo:
  hold_statistics: true
  optimizer: muon
  n_steps: 128
  learning_rate: linear(0.00942863180681544, 0.0)
  gamma: 0.9
  gae_lambda: 0.8838628223234067
  normalize_advantage: true
  use_sde: false
  sde_sample_freq: -1
  standardize_obs: true
  standardize_reward: true
  batch_size: 256
  n_epochs: 4
  clip_range: 0.26557743593642175
  clip_range_vf: null
  ent_coef: 0.0005054808566839269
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
  layer_norm: false
  orthogonal_init: true
  log_std_init: -0.8494701690328245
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

evidence:
  format: 3
  metric: return
  objective: final
  steps: 60000
  seeds: [675790295, 1464173016, 78664585, 871738198, 1546560642, 1695083736, 1129387688, 1776848807, 1691105293, 688299883]
  returns: [-4.399943083614661, -4.176077595094062, -4.285949432880832, -4.390428703186992, -4.333877679782595, -4.9813143191043485,
    -4.775297049023137, -4.739589108783897, -4.188341855893153, -4.283916624840852]
  mean: -4.455473545220453
  interval: [-4.653433323517094, -4.257513766923813]
  cost:
    processor: x86_64 with AVX2
    minutes: [0.087, 0.083, 0.084, 0.084, 0.082, 0.086, 0.094, 0.085, 0.086, 0.095]
  task:
    observations: vector
    actions: continuous
    agents: one
    inputs: 10
    outputs: 2
  settings:
    eval:
      after: 0
      min_train_return: null
      resize_batch: true
      cases: null
      baseline: null
      baseline_wrappers: null
      opponent_weights: null
      every: auto
      episodes: 100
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
    steps: 60000
    seeds: [675790295, 1464173016, 78664585, 871738198, 1546560642, 1695083736, 1129387688, 1776848807, 1691105293, 688299883]
    returns: [-7.46834072308022, -6.301929234456273, -6.712727483458647, -6.657505821087336, -6.838515012787444, -6.348210114933777,
      -6.524696497380251, -7.794473688421636, -6.479080039111985, -6.820958498410567]
    mean: -6.794643711312814
    interval: [-7.139879851975919, -6.449407570649709]
  p_value: 0.0009765625
  alpha: 0.02
  trials:
    COMPLETE: 91
  tuning_seeds: [1552634202, 703570351, 1831376163, 762016798, 795926778, 1889668274]
