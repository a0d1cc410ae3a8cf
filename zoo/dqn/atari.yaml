# One preset for every game. It has not been run to its end on any.
env: {n_envs: 8}
net: {pixels: center, layer_norm: true}
algo:
  learning_rate: 1e-4
  adam_eps: 1.5e-4
  buffer_size: 500_000
  learning_starts: 10_000
  gradient_steps: 4
  target_update_interval: 4000
  exploration_fraction: 0.025
  exploration_final_eps: 0.01
  dueling: true
