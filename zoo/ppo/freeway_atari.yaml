# Pong's recipe, on a budget of minutes. It learns to cross, but hardly to dodge: always going up scores about 22.
steps: 60_000
threads: 1
env:
  n_envs: 8
  wrappers:
    # At the usual 4, random play almost never crosses the road, so there is no reward to learn from.
    frame_skip: {skip: 12}
    crop: {top: 14, bottom: 14, before: resize}
    resize: {width: 40, height: 40}
    frame_stack: {n: 3}
net: {channels: [16, 32], kernels: [6, 3], strides: [3, 2], features: 128, pixels: standardize, layer_norm: true}
algo:
  n_steps: 64
  learning_rate: linear(0.002, 0)
  gamma: 0.97
  gae_lambda: 0.9
eval: {every: 0}

evidence:
  format: 3
  metric: return
  objective: final
  steps: 60000
  seeds: [15672, 354337, 720056, 770266]
  returns: [24.7, 23.1, 22.0, 21.1]
  mean: 22.725
  interval: [20.258604113405127, 25.191395886594876]
  test:
    episodes: 10
    seed: 551525
  published: {score: 33, source: "CleanRL's PPO, 10M steps"}
  cost:
    processor: x86_64 with AVX2
    minutes: [2.8, 2.8, 2.8, 2.8]
  task:
    observations: image
    actions: discrete
    agents: one
    inputs: 4800
    outputs: 3
  settings:
    threads: 1
    eval:
      every: 0
      after: 0
      min_train_return: null
      episodes: 10
      cases: null
      deterministic: false
      metric: return
      seed: 0
      n_envs: 10
      resize_batch: true
      max_steps: 27000
      opponent: random
      baseline: null
      baseline_wrappers: null
      env:
        wrappers:
          fire_reset:
            each_life: true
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
