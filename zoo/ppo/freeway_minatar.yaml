steps: 600_000
net:
  hidden: [128, 128]
algo:
  gamma: 0.98
  gae_lambda: 0.7
  ent_coef: 0.003
  standardize_obs: false
eval: {every: 0}

evidence:
  format: 3
  metric: return
  objective: final
  steps: 600000
  seeds: [280230, 575552, 763029, 886284]
  returns: [50.85, 48.6, 52.65, 47.35]
  mean: 49.8625
  interval: [46.113615736809784, 53.61138426319021]
  test:
    episodes: 20
    seed: 660233
  published: {score: 58, source: "gymnax's PPO"}
  cost:
    processor: x86_64 with AVX2
    minutes: [2.1, 2.3, 2.2, 2.1]
  task:
    observations: vector
    actions: discrete
    agents: one
    inputs: 700
    outputs: 3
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
