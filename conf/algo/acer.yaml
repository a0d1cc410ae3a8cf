# Actor-critic with experience replay: Retrace, truncated importance weights and a trust region.
defaults: [/rlcli/replay, _self_]
algo:
  _target_: rlcli.algos.acer.ACER
  learning_rate: linear(2e-3, 0)
  buffer_size: 5000
  batch_size: 256
  train_freq: 16
  gradient_steps: 2
  standardize_obs: true
  standardize_reward: true
  correction_term: 10         # where importance weights are truncated
  delta: 1                    # the trust region's size, around an average policy that moves by tau
  ent_coef: 0.005             # the weight of the entropy bonus
  q_coef: 0.5                 # the weight of the critic's loss
  max_grad_norm: 10           # the gradient is clipped to this norm
env:
  n_envs: 8
net:
  hidden: [64, 64]
  activation: tanh
  orthogonal_init: true
