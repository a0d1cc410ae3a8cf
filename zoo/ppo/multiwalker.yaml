# The walkers learn to stand and keep the package up, but do not carry it far.
steps: 32_000
env:
  wrappers:
    frame_skip: {skip: 4}
net: {log_std_init: -0.8}
algo:
  n_steps: 64
  gae_lambda: 0.9
  ent_coef: 0.003

evidence:
  format: 3
  metric: return
  objective: final
  steps: 32000
  seeds: [535709, 751613, 764410, 869573, 963655]
  returns: [-0.46294447955054735, 1.9090560502683107, -24.999211791607863, -14.960804415618384, 1.3691251770903639]
  mean: -7.428955891883625
  interval: [-22.362161416050874, 7.5042496322836225]
  test:
    episodes: 20
    seed: 156182
  cost:
    processor: x86_64 with AVX2
    minutes: [1.9, 1.9, 2.0, 2.0, 2.0]
  task:
    observations: vector
    actions: continuous
    agents: cooperative
    inputs: 31
    outputs: 4
  settings:
    eval:
      every: auto
      after: 0
      min_train_return: null
      episodes: 10
      cases: null
      deterministic: true
      metric: return
      seed: 0
      n_envs: 10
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
