seed: 396422580
steps: 32
out: null
name: null
zoo: none
init: null
device: auto
threads: 1
engine: eager
precision: float32
algo:
  use_sde: false
  sde_sample_freq: -1
  name: a2c
  _target_: rlcli.algos.a2c.A2C
  gamma: 0.9
  standardize_obs: true
  standardize_reward: true
  n_steps: 8
  gae_lambda: 0.8458951360138411
  normalize_advantage: false
  learning_rate: linear(0.0003603433203341219, 0.0)
  ent_coef: 0.0
  vf_coef: 0.5
  max_grad_norm: 0.5
  use_rms_prop: false
  rms_prop_like_tf: false
env:
  name: CartPole-v1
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
  hidden: [4]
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
  every: 0
  keep: 0
log:
  every: auto
  progress: false
tracking:
  mlflow: false
  tensorboard: false
  model: true
  git_diff: false
overrides: {}
