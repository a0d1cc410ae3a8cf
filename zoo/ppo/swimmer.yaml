# @package _global_
steps: 100000
algo:
  hold_statistics: true
  optimizer: muon
  n_steps: 128
  learning_rate: linear(0.008570658209705736, 0.0)
  gamma: 0.999
  gae_lambda: 0.9896662005331595
  normalize_advantage: true
  use_sde: false
  sde_sample_freq: -1
  standardize_obs: true
  standardize_reward: false
  batch_size: 256
  n_epochs: 4
  clip_range: 0.24726507714083645
  clip_range_vf: null
  ent_coef: 0.023559525465843927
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
  log_std_init: -0.03325180246531738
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
  seeds: [1427551960, 59150406, 2060081324, 1162142066, 1401666036, 1108116825, 993993565, 1097934759, 1272415254, 1139646781]
  returns: [192.78284371514957, 91.03634318990244, 262.1772665051066, 339.6528371976909, 206.6873883668562, 286.21554765244605,
    172.84516736823335, 222.60497902470735, 337.4561789432506, 87.47157710921009]
  mean: 219.8930129072553
  interval: [156.0786893407108, 283.7073364737998]
  published: {score: 282, source: "RL Zoo's PPO on v3, 1M steps"}
  cost:
    processor: x86_64 with AVX2
    minutes: [0.32, 0.26, 0.25, 0.25, 0.32, 0.31, 0.24, 0.24, 0.25, 0.26]
  task:
    observations: vector
    actions: continuous
    agents: one
    inputs: 8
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
      episodes: 20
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
    seeds: [1427551960, 59150406, 2060081324, 1162142066, 1401666036, 1108116825, 993993565, 1097934759, 1272415254, 1139646781]
    returns: [39.11155154824391, 41.12398158804131, 37.48613270797846, 26.64973690932063, 28.624837134732747, 44.24039958171143,
      24.266543473089605, 37.53064834104848, 33.69475341363555, 42.223300477470815]
    mean: 35.495188517527296
    interval: [30.554088948004807, 40.43628808704979]
  p_value: 0.0009765625
  alpha: 0.02
  trials:
    COMPLETE: 9
  tuning_seeds: [494371657, 656604842, 877378415, 1499905559, 218298058, 597160325]
