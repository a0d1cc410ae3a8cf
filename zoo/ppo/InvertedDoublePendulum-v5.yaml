# @package _global_
steps: 87000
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
  steps: 87000
  seeds: [121603628, 663780039, 761960357, 1224588812, 1233644979, 867253230, 609653939, 1324797063, 1983578856, 1703605582]
  returns: [9359.428715448339, 9358.66835083796, 9355.310693056364, 9358.377566352774, 9330.298979196015, 9351.40049903405,
    9359.11937326039, 9322.45748262015, 8426.909242609878, 9357.973818908804]
  mean: 9257.994472132472
  interval: [9048.888766240674, 9467.10017802427]
  cost:
    processor: x86_64 with AVX2
    minutes: [0.16, 0.16, 0.16, 0.15, 0.15, 0.16, 0.16, 0.16, 0.17, 0.17]
  task:
    observations: vector
    actions: continuous
    agents: one
    inputs: 9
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
    steps: 150000
    seeds: [121603628, 663780039, 761960357, 1224588812, 1233644979, 867253230, 609653939, 1324797063, 1983578856, 1703605582]
    returns: [9355.936424578798, 9358.642898059403, 9356.304458209443, 9358.405623267641, 9358.825107001214, 9357.812907124691,
      9357.173632887285, 9359.034006704223, 8432.443340184062, 8453.066295750326]
    mean: 9174.764469376709
    interval: [8898.754748204263, 9450.774190549155]
  p_value: 0.013671875
  alpha: 0.02
  trials:
    COMPLETE: 20
  tuning_seeds: [1136096560, 2058162298, 1580711438, 518426163, 1356027464, 1955694969, 1603835789, 884981755, 1134887465]
  time:
    target: 9000.0
    tuned:
      reached: 8
      cost: 10.120911250145395
      seconds: 9.58642558700085
    baseline:
      reached: 6
      cost: 17.92603215895239
      seconds: 16.880735345807988
    saving: 0.4354070571556494
