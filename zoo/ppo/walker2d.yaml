steps: 600_000
net: {log_std_init: -0.8}
algo:
  n_steps: 256
  gae_lambda: 0.9
  clip_range: 0.15
  ent_coef: 0.003

evidence:
  format: 3
  metric: return
  objective: final
  steps: 600000
  seeds: [93897, 630342, 636825, 752198, 959757]
  returns: [4914.10881652094, 4257.549548590243, 3926.872949741497, 4658.083009405273, 4089.409753052204]
  mean: 4369.204815462032
  interval: [3862.2542836926964, 4876.155347231366]
  test:
    episodes: 20
    seed: 257275
  published: {score: 3479, source: "RL Zoo's PPO on v3, 1M steps"}
  cost:
    processor: x86_64 with AVX2
    minutes: [1.8, 1.8, 1.8, 1.7, 1.7]
  task:
    observations: vector
    actions: continuous
    agents: one
    inputs: 17
    outputs: 6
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
