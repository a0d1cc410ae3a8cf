steps: 500_000
net: {activation: relu}
env:
  n_envs: 32
  # Short episodes keep the swing-up in most rollouts.
  wrappers:
    time_limit: {steps: 56, train_only: true}
algo:
  gamma: 0.9
  gae_lambda: 0.9
  learning_rate: linear(0.003, 0)
