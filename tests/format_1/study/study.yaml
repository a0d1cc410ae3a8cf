format: 1
identity: 6fe851671a184eac928433e18f9f6862
name: null
tracking:
  mlflow: false
  tensorboard: false
  model: true
  git_diff: false
tune:
  trials: 2
  time: null
  workers: 1
  objective: final
  trial_seeds: 1
  finalists: 1
  confirm_seeds: 3
  holdout_seeds: 1
  alpha: 0.02
  publish: true
  storage: null
  study: null
  sampler:
    kind: tpe
    n_startup_trials: 8
  pruner:
    kind: none
  space:
    algo.learning_rate: tag(log, start, interval(1e-4, 5e-3))
    algo.gamma: choice(0.9, 0.95, 0.98, 0.99, 0.995, 0.999)
    algo.gae_lambda: interval(0.8, 1.0)
baseline:
  seed: 0
  steps: 32
  out: null
  name: null
  zoo: none
  init: null
  device: auto
  threads: 1
  engine: eager
  precision: float32
  env:
    name: CartPole-v1
    id: CartPole-v1
    kwargs: {}
    wrappers: {}
    reset_options: {}
    n_envs: 2
    workers: 0
    asynchronous: false
    timeout: 300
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
    cpus: 1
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
  algo:
    name: a2c
    n_steps: 8
    learning_rate: linear(2e-3, 0)
    gamma: 0.97
    gae_lambda: 0.95
    normalize_advantage: false
    use_sde: false
    sde_sample_freq: -1
    standardize_obs: true
    standardize_reward: true
    _target_: rlcli.algos.a2c.A2C
    ent_coef: 0.0
    vf_coef: 0.5
    max_grad_norm: 0.5
    use_rms_prop: false
    rms_prop_like_tf: false
request:
  trials: 2
  time: null
  workers: 1
  objective: final
  trial_seeds: 1
  finalists: 1
  confirm_seeds: 3
  holdout_seeds: 1
  alpha: 0.02
  publish: true
  storage: null
  study: null
  space:
    algo.learning_rate: tag(log, start, interval(1e-4, 5e-3))
    algo.gamma: choice(0.9, 0.95, 0.98, 0.99, 0.995, 0.999)
    algo.gae_lambda: interval(0.8, 1.0)
  sampler:
    kind: tpe
    n_startup_trials: 8
  pruner:
    kind: none
  seed: 0
  steps: 32
  out: study
  name: null
  zoo: none
  init: null
  device: auto
  threads: 1
  engine: eager
  precision: float32
  env:
    name: CartPole-v1
    id: CartPole-v1
    kwargs: {}
    wrappers: {}
    reset_options: {}
    n_envs: 2
    workers: 0
    asynchronous: false
    timeout: 300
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
    cpus: 1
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
  algo:
    name: a2c
    n_steps: 8
    learning_rate: linear(2e-3, 0)
    gamma: 0.97
    gae_lambda: 0.95
    normalize_advantage: false
    use_sde: false
    sde_sample_freq: -1
    standardize_obs: true
    standardize_reward: true
    _target_: rlcli.algos.a2c.A2C
    ent_coef: 0.0
    vf_coef: 0.5
    max_grad_norm: 0.5
    use_rms_prop: false
    rms_prop_like_tf: false
groups: {}
search_engine: eager
threads: 1
