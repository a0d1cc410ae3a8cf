# @package _global_
steps: 60000
algo:
  hold_statistics: true
  optimizer: muon
  n_steps: 128
  learning_rate: linear(0.003428462775294229, 0.0)
  gamma: 0.9
  gae_lambda: 0.8089497750654675
  normalize_advantage: true
  use_sde: false
  sde_sample_freq: -1
  standardize_obs: true
  standardize_reward: true
  batch_size: 256
  n_epochs: 10
  clip_range: 0.385941137897921
  clip_range_vf: null
  ent_coef: 0.018727381779048757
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
  memory: lstm
  memory_size: 64
  sequence_length: 32

evidence:
  format: 3
  metric: return
  objective: final
  steps: 60000
  seeds: [227965706, 526263941, 1317516511, 1819796896, 1352737668, 161272450, 2095671877, 393496588, 495547051, 2099093335]
  returns: [-0.6333333333333334, -0.6443137254901962, -0.5098039215686274, -0.4694117647058823, -0.6490196078431373, -0.5784313725490197,
    -0.5466666666666666, -0.6498039215686275, -0.5231372549019607, -0.5309803921568628]
  mean: -0.5734901960784314
  interval: [-0.6212404291998753, -0.5257399629569875]
  published: {score: 0.51, source: "POPGym's PPO with an LSTM, as quoted from its paper"}
  cost:
    processor: x86_64 with AVX2
    minutes: [0.17, 0.17, 0.17, 0.17, 0.18, 0.17, 0.18, 0.18, 0.18, 0.18]
  task:
    observations: vector
    actions: discrete
    agents: one
    inputs: 2
    outputs: 27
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
    algo: ppo_lstm
    preset: none
    steps: 60000
    seeds: [227965706, 526263941, 1317516511, 1819796896, 1352737668, 161272450, 2095671877, 393496588, 495547051, 2099093335]
    returns: [-0.9098039215686282, -0.9098039215686281, -0.8603921568627456, -0.8243137254901964, -0.9152941176470596, -0.8631372549019612,
      -0.8874509803921575, -0.9207843137254907, -0.9180392156862753, -0.8474509803921574]
    mean: -0.88564705882353
    interval: [-0.91031092207446, -0.8609831955726001]
  p_value: 0.0009765625
  alpha: 0.02
  trials:
    COMPLETE: 58
  tuning_seeds: [56681951, 1043773164, 331615290, 1784237703, 695690641, 768422897]
