# Uniformly random legal actions, as a baseline.
steps: 1000
algo:
  _target_: rlcli.algos.random.Random
  n_steps: 100                # steps of each copy between rows of metrics, at least
  gamma: 1.0                  # takes no other value
  standardize_obs: false      # takes no other value
  standardize_reward: false   # takes no other value
eval:
  deterministic: false
space:
  algo:
    n_steps: choice(50, 100, 200)
