seed: 0
steps: 8
out: null
name: null
zoo: none
init: null
device: auto
threads: 1
engine: eager
precision: float32
algo:
  name: bc
  _target_: rlcli.algos.bc.BC
  gamma: 1.0
  standardize_obs: true
  standardize_reward: false
  dataset: shown-v0
  learning_rate: linear(0.003, 0.0)
  batch_size: 8
  ent_coef: 0.0
  burn_in: 16
env:
  name: cartpole
  id: CartPole-v1
  kwargs: {}
  wrappers: {}
  reset_options: {}
  n_envs: 1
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
  algo: bc
  algo.batch_size: 8
  algo.dataset: shown-v0
  engine: eager
  env: cartpole
  eval.episodes: 2
  eval.every: 0
  eval.max_steps: 30
  log.progress: false
  net.hidden: [8]
  steps: 8
  threads: 1
  tracking.mlflow: false
  zoo: none
