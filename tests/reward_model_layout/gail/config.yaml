seed: 0
steps: 64
out: null
name: null
zoo: none
init: null
device: auto
threads: 1
engine: eager
precision: float32
algo:
  name: gail
  _target_: rlcli.algos.gail.GAIL
  gamma: 0.98
  standardize_obs: true
  standardize_reward: true
  inner: rlcli.algos.ppo.PPO
  dataset: shown-v0
  discriminator_learning_rate: 0.001
  discriminator_updates: 4
  discriminator_batch_size: 8
  reward_sign: auto
  n_steps: 16
  learning_rate: linear(0.001, 0.0)
  gae_lambda: 0.95
  normalize_advantage: true
  use_sde: false
  sde_sample_freq: -1
  batch_size: 16
  n_epochs: 1
  clip_range: 0.2
  clip_range_vf: null
  ent_coef: 0.0
  vf_coef: 0.5
  max_grad_norm: 0.5
  target_kl: null
  optimizer: adam
env:
  name: cartpole
  id: CartPole-v1
  kwargs: {}
  wrappers: {}
  reset_options: {}
  n_envs: 2
  workers: 0
  asynchronous: false
  timeout: 300.0
  scale_actions: true
  rebuild: null
  replay_on_resume: true
  api: auto
  policies: shared
  competitive: null
net:
  encoder: auto
  hidden: [8]
  critic_hidden: null
  activation: tanh
  layer_norm: false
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
remote:
  actors: 0
  address: null
  cpus: 1.0
selfplay: null
callbacks: {}
eval:
  every: 0
  episodes: 2
  deterministic: true
  metric: return
  seed: null
  n_envs: 10
  max_steps: 30
  opponent: random
  env: {}
  min_train_return: null
checkpoint:
  every: auto
  keep: 0
log:
  every: auto
  progress: false
tracking:
  mlflow: false
  tensorboard: false
  model: true
  git_diff: false
overrides:
  algo: gail
  algo.batch_size: 16
  algo.dataset: shown-v0
  algo.discriminator_batch_size: 8
  algo.n_epochs: 1
  algo.n_steps: 16
  algo.standardize_obs: true
  algo.standardize_reward: true
  engine: eager
  env: cartpole
  env.n_envs: 2
  eval.episodes: 2
  eval.every: 0
  eval.max_steps: 30
  log.progress: false
  net.hidden: [8]
  steps: 64
  threads: 1
  tracking.mlflow: false
  zoo: none
