# One seed of the six did not learn.
steps: 8000
net: {channels: [8, 16], kernels: [8, 4], strides: [6, 3], features: 64, pixels: center, layer_norm: true}
algo:
  n_steps: 32
  n_epochs: 3
  learning_rate: linear(0.001, 0)
  gamma: 0.9
  gae_lambda: 0.9
  clip_range: 0.3
eval: {every: 0}

evidence:
  format: 3
  metric: return
  objective: final
  steps: 8000
  seeds: [21877, 492865, 727456, 792602, 842521, 912550]
  returns: [76.95644836994616, -8.90501841751194, 66.84429710400347, 26.429587323576335, 93.78000000000002, 82.83815341382008]
  mean: 56.32391129897235
  interval: [14.898903008318278, 97.74891958962641]
  test:
    episodes: 10
    seed: 595457
  cost:
    processor: x86_64 with AVX2
    minutes: [2.1, 2.2, 2.2, 2.0, 2.1, 1.9]
  task:
    observations: image
    actions: continuous
    agents: cooperative
    inputs: 21168
    outputs: 1
  settings:
    eval:
      every: 0
      after: 0
      min_train_return: null
      episodes: 10
      cases: null
      deterministic: true
      metric: return
      seed: 0
      n_envs: 2
      resize_batch: true
      max_steps: 10000
      opponent: random
      baseline: null
      baseline_wrappers: null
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
