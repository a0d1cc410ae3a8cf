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
  exploration_initial_eps: 1.0
  exploration_final_eps: 0.02
  exploration_fraction: 0.2
  name: dqn
  _target_: rlcli.algos.dqn.DQN
  gamma: 0.99
  standardize_obs: false
  standardize_reward: false
  learning_rate: linear(0.001, 0.0)
  buffer_size: 200
  learning_starts: 16
  batch_size: 8
  train_freq: 4
  gradient_steps: 8
  tau: 1.0
  n_steps: 3
  prioritized: true
  priority_alpha: 0.6
  priority_beta: linear(0.4, 1.0)
  her: null
  n_sampled_goal: 4
  burn_in: 8
  save_replay: true
  target_update_interval: 250
  max_grad_norm: 10.0
  adam_eps: 1.0e-08
  double: true
  dueling: false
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
  activation: relu
  layer_norm: false
  orthogonal_init: false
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
  sequence_length: 16
remote:
  actors: 0
  address: null
  cpus: 1.0
selfplay: null
callbacks: {}
eval:
  every: auto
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
  every: 32
  progress: false
tracking:
  mlflow: false
  tensorboard: false
  model: true
  git_diff: false
overrides:
  algo: dqn
  algo.batch_size: 8
  algo.buffer_size: 200
  algo.learning_starts: 16
  algo.prioritized: true
  engine: eager
  env: CartPole-v1
  env.n_envs: 2
  eval.episodes: 2
  eval.max_steps: 30
  log.every: 32
  log.progress: false
  net.hidden: [4]
  steps: 64
  threads: 1
  tracking.mlflow: false
