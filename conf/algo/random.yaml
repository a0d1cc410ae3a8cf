# Uniformly random legal actions, as a baseline.
steps: 1000
algo:
  _target_: rlcli.algos.random.Random
  n_steps: 100                # steps of each copy between rows of metrics, at least
  gamma: 1.0                  # has no effect
  standardize_obs: false      # has no effect
  standardize_reward: false   # has no effect
eval:
  deterministic: false
space:
  algo:
    n_steps: choice(50, 100, 200)
