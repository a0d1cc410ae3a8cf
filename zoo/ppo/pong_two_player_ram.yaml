# The score is against a random player, from each seat in turn.
steps: 160_000
env:
  # Each seat's paddle has a byte of its own, so each gets a policy.
  policies: {first: first_0, second: second_0}
  wrappers:
    # Clocks, scores and sounds. What is left to change is the ball and the paddles.
    mask_observation: {indices: [2, 7, 8, 9, 11, 12, 13, 14, 17, 18, 19, 20, 21, 63, 64, 67, 69, 71, 73, 75, 121, 122]}
    frame_stack: {n: 2}
algo:
  n_epochs: 8
  gamma: 0.98
  ent_coef: linear(0.01, 0.002)
# Games are long: the usual ten evaluations would double the time.
eval: {every: 0, deterministic: false}

evidence:
  format: 3
  metric: return
  objective: final
  steps: 160000
  seeds: [120544, 294668, 475069, 485302]
  returns: [13.9, 16.4, 15.9, 17.0]
  mean: 15.799999999999999
  interval: [13.661200346101513, 17.938799653898485]
  test:
    episodes: 10
    seed: 252920
  cost:
    processor: x86_64 with AVX2
    minutes: [4.3, 4.2, 4.3, 4.2]
  task:
    observations: vector
    actions: discrete
    agents: competitive
    inputs: 260
    outputs: 6
  settings:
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
