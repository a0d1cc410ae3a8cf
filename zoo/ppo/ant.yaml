steps: 700_000
env:
  # The contact forces would be 78 of 105 inputs. The published score is of v3, where they are all zero.
  kwargs: {include_cfrc_ext_in_observation: false}
net: {log_std_init: -0.8}
algo:
  n_steps: 256
  gae_lambda: 0.85
  clip_range: 0.15
  ent_coef: 0.003

evidence:
  format: 3
  metric: return
  objective: final
  steps: 700000
  seeds: [15875, 165904, 179027, 613530]
  returns: [5175.844682492335, 2972.5973854299814, 4090.045120876827, 3536.3597374839787]
  mean: 3943.7117315707806
  interval: [2448.593007091883, 5438.830456049678]
  test:
    episodes: 20
    seed: 765641
  published: {score: 1327, source: "RL Zoo's PPO on v3, 1M steps"}
  cost:
    processor: x86_64 with AVX2
    minutes: [3.4, 3.5, 3.7, 3.7]
  task:
    observations: vector
    actions: continuous
    agents: one
    inputs: 27
    outputs: 8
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
