# @package _global_
steps: 84000
algo:
  hold_statistics: true
  optimizer: muon
  n_steps: 128
  learning_rate: linear(0.003, 0.0)
  gamma: 0.99
  gae_lambda: 0.95
  normalize_advantage: true
  use_sde: false
  sde_sample_freq: -1
  standardize_obs: true
  standardize_reward: true
  batch_size: 256
  n_epochs: 4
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
  steps: 84000
  seeds: [2092636200, 1842727407, 1513700237, 1762777344, 1840745791, 349480010, 811569859, 1129513675, 935665953, 1310167223]
  returns: [8.5, 8.2, 6.8, 7.6, 6.4, 7.9, 8.7, 8.3, 5.6, 7.5]
  mean: 7.55
  interval: [6.8336502317805685, 8.266349768219431]
  cost:
    processor: x86_64 with AVX2
    minutes: [0.13, 0.14, 0.13, 0.17, 0.21, 0.2, 0.2, 0.18, 0.18, 0.19]
  task:
    observations: vector
    actions: discrete
    agents: one
    inputs: 1
    outputs: 6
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
    seeds: [2092636200, 1842727407, 1513700237, 1762777344, 1840745791, 349480010, 811569859, 1129513675, 935665953, 1310167223]
    returns: [7.5, 8.4, 7.0, 7.6, 6.8, 8.1, 8.7, 8.5, 7.0, 6.7]
    mean: 7.63
    interval: [7.092502910567454, 8.167497089432546]
  p_value: 0.001953125
  alpha: 0.02
  trials:
    COMPLETE: 27
  tuning_seeds: [1771262319, 1348516889, 589398763, 416075711, 2090968205, 995691970, 1994410448, 1544241854, 1924101929]
  time:
    target: 5.0
    tuned:
      reached: 9
      cost: 6.732566369278244
      seconds: 10.316346645103113
    baseline:
      reached: 10
      cost: 15.898590462392
      seconds: 25.47813557369627
    saving: 0.5765306122448981
