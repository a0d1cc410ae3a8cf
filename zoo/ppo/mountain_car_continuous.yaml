# @package _global_
steps: 60000
algo:
  hold_statistics: true
  optimizer: muon
  n_steps: 32
  learning_rate: linear(0.0003865552769524562, 0.0)
  gamma: 0.99
  gae_lambda: 0.8126066222294863
  normalize_advantage: true
  use_sde: false
  sde_sample_freq: -1
  standardize_obs: true
  standardize_reward: true
  batch_size: 256
  n_epochs: 4
  clip_range: 0.3042697786273581
  clip_range_vf: null
  ent_coef: 0.007224762342277393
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
  log_std_init: 0.032523392574352813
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
  seeds: [1314685769, 520585181, 28728936, 1883656429, 1839178689, 399507605, 1325381936, 687247355, 248201995, 1597811151]
  returns: [92.1606717800385, 91.11919876711526, 91.03362210554346, 93.96772493315684, 92.58021035087863, 92.36534707733973,
    90.21496677805243, 94.28320002659804, 91.30405951225111, 93.7196324803775]
  mean: 92.27486338113515
  interval: [91.28700028379265, 93.26272647847765]
  published: {score: 88, source: "RL Zoo's PPO, 20,000 steps"}
  cost:
    processor: x86_64 with AVX2
    minutes: [0.093, 0.091, 0.09, 0.094, 0.095, 0.069, 0.073, 0.064, 0.066, 0.064]
  task:
    observations: vector
    actions: continuous
    agents: one
    inputs: 2
    outputs: 1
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
    seeds: [1314685769, 520585181, 28728936, 1883656429, 1839178689, 399507605, 1325381936, 687247355, 248201995, 1597811151]
    returns: [-0.01812505285622051, -0.05583970351550719, -0.10901066646098974, -0.08936392441029506, -0.07531619401871574,
      93.79544850080401, -0.02961031895018362, 93.72806481672798, -0.024523186333311006, -0.02214294286804741]
    mean: 18.70995813281187
    interval: [-9.586546616243382, 47.00646288186712]
  p_value: 0.0029296875
  alpha: 0.02
  trials:
    COMPLETE: 40
  tuning_seeds: [645508190, 476271599, 393809967, 1836977757, 1495707243, 184312821]
