steps: 600_000
# With narrower noise at the start, the walker settles for a crawl.
net: {log_std_init: -0.2}
algo:
  learning_rate: linear(0.005, 0)
  gae_lambda: 0.92
  ent_coef: 0.001

evidence:
  format: 3
  metric: return
  objective: final
  steps: 600000
  seeds: [224297, 305790, 685442, 792788, 807193]
  returns: [277.4827880566125, 148.1694449657225, 255.08517115194118, 288.4008721250575, 279.0828080374289]
  mean: 249.6442168673525
  interval: [177.58910508169424, 321.69932865301075]
  test:
    episodes: 20
    seed: 304693
  published: {score: 288, source: "RL Zoo's PPO, 5M steps"}
  cost:
    processor: x86_64 with AVX2
    minutes: [2.2, 2.2, 2.2, 2.3, 2.2]
  task:
    observations: vector
    actions: continuous
    agents: one
    inputs: 24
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
