steps: 800_000
net: {log_std_init: -0.5}
algo:
  n_steps: 256
  learning_rate: linear(0.0006, 0)
  # With a longer horizon, some seeds settle for standing still.
  gamma: 0.99
  gae_lambda: 0.97

