steps: 120_000
net: {activation: relu}
# Short episodes keep the swing-up in most rollouts.
env:
  wrappers:
    time_limit: {steps: 56, train_only: true}
algo:
  gamma: 0.9
  gae_lambda: 0.9
  damping: 0.1
