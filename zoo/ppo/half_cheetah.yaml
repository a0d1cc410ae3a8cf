# @package _global_
steps: 200000
algo:
  hold_statistics: true
  optimizer: muon
  n_steps: 128
  learning_rate: linear(0.004887364767242729, 0.0)
  gamma: 0.99
  gae_lambda: 0.8079411982893905
  normalize_advantage: true
  use_sde: false
  sde_sample_freq: -1
  standardize_obs: true
  standardize_reward: true
  batch_size: 256
  n_epochs: 4
  clip_range: 0.10815328862845043
  clip_range_vf: null
  ent_coef: 0.015074161514173005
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
  log_std_init: -0.8653410311995668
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
  steps: 200000
  seeds: [933900279, 860990908, 494664101, 744705966, 1950156638, 937245220, 225500369, 1728878007, 993246976, 1369300826]
  returns: [5228.962500137974, 4584.799452356514, 4781.681990558529, 3033.970397383205, 4763.875152545751, 4546.5932366418665,
    5502.643914083685, 3440.148322771582, 4014.189590544668, 4718.427583983444]
  mean: 4461.529214100721
  interval: [3915.870907825568, 5007.187520375875]
  published: {score: 5819, source: "RL Zoo's PPO on v3, 1M steps"}
  cost:
    processor: x86_64 with AVX2
    minutes: [0.28, 0.28, 0.27, 0.27, 0.27, 0.28, 0.28, 0.27, 0.28, 0.28]
  task:
    observations: vector
    actions: continuous
    agents: one
    inputs: 17
    outputs: 6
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
    steps: 200000
    seeds: [933900279, 860990908, 494664101, 744705966, 1950156638, 937245220, 225500369, 1728878007, 993246976, 1369300826]
    returns: [1100.550264652186, 1208.243037766912, 1497.517495018938, 1862.4992916571064, 1226.949851748987, 1289.3454047915407,
      881.8678133706453, 1931.767006050163, 1783.5636804430028, 1014.8537148720028]
    mean: 1379.7157560371484
    interval: [1114.7622739394608, 1644.669238134836]
  p_value: 0.0009765625
  alpha: 0.02
  trials:
    COMPLETE: 21
  tuning_seeds: [638556887, 1473784411, 1719036347, 1023783185, 1912803385, 1931596231]
