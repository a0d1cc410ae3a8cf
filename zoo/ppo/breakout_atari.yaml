# Pong's recipe, on a budget of minutes. It learns to return the ball, and is far from clearing the wall.
# For a run of millions of steps, give zoo=none, which sees the whole screen.
steps: 400_000
threads: 1
env:
  n_envs: 8
  wrappers:
    # Only the space under the bricks.
    crop: {top: 96, bottom: 14, left: 8, right: 8, before: resize}
    fire_reset: {before: resize}
    resize: {width: 36, height: 25}
    frame_stack: {n: 3}
net: {channels: [16, 32], kernels: [6, 3], strides: [3, 2], features: 128, pixels: standardize, layer_norm: true}
algo:
  gamma: 0.98
  gae_lambda: 0.92
  ent_coef: linear(0.01, 0.002)
eval: {every: 0}

evidence:
  format: 3
  metric: return
  objective: final
  steps: 400000
  seeds: [264827, 499016, 771932]
  returns: [25.45, 30.55, 22.55]
  mean: 26.183333333333334
  interval: [16.122320034267055, 36.24434663239961]
  test:
    episodes: 20
    seed: 19702
  published: {score: 398, source: "RL Zoo's PPO, 10M steps"}
  cost:
    processor: x86_64 with AVX2
    minutes: [5.3, 5.5, 5.7]
  task:
    observations: image
    actions: discrete
    agents: one
    inputs: 2700
    outputs: 4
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
