# @package _global_
steps: 100000
algo:
  hold_statistics: true
  optimizer: muon
  n_steps: 128
  learning_rate: linear(0.006486722237119979, 0.0)
  gamma: 0.99
  gae_lambda: 0.7629214875840717
  normalize_advantage: true
  use_sde: false
  sde_sample_freq: -1
  standardize_obs: true
  standardize_reward: false
  batch_size: 256
  n_epochs: 4
  clip_range: 0.13474120601190837
  clip_range_vf: null
  ent_coef: 0.0017519776136975642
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
  hidden: [128, 128]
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

evidence:
  format: 3
  metric: return
  objective: final
  steps: 100000
  seeds: [324878703, 377530142, 94564965, 1799393800, 2103530060, 284557102, 742898417, 880811538, 1734794013, 157233373]
  returns: [25.5, 22.0, 21.3, 26.2, 23.2, 24.4, 25.1, 32.5, 21.8, 29.7]
  mean: 25.169999999999998
  interval: [22.59868135828604, 27.741318641713956]
  published: {score: 131, source: "gymnax's PPO"}
  cost:
    processor: x86_64 with AVX2
    minutes: [0.7, 0.71, 0.68, 0.67, 0.68, 0.69, 0.69, 0.7, 0.68, 0.66]
  task:
    observations: vector
    actions: discrete
    agents: one
    inputs: 600
    outputs: 4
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
    steps: 100000
    seeds: [324878703, 377530142, 94564965, 1799393800, 2103530060, 284557102, 742898417, 880811538, 1734794013, 157233373]
    returns: [19.0, 19.5, 20.1, 23.5, 23.6, 19.3, 18.7, 16.2, 25.5, 17.3]
    mean: 20.270000000000003
    interval: [18.13853784095923, 22.401462159040776]
  p_value: 0.0126953125
  alpha: 0.02
  trials:
    COMPLETE: 14
  tuning_seeds: [282686372, 670056617, 1312363653, 613821704, 870138313, 60722668]
