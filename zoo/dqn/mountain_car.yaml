steps: 120_000
net: {hidden: [64, 64]}
env:
  wrappers:
    # Random actions reach the flag only if each one lasts.
    frame_skip: {skip: "linear(16, 1, 0.3)", train_only: true}
algo:
  learning_rate: linear(0.003, 0)
  buffer_size: 30_000
  batch_size: 128
  gradient_steps: 4
  n_steps: 5
  standardize_obs: true
