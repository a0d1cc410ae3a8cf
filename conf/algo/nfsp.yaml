# Neural fictitious self-play, for games of two players.
defaults: [dqn, _self_]
steps: 200_000
algo:
  _target_: rlcli.algos.nfsp.NFSP
  gamma: 1.0
  n_steps: 1
  learning_rate: 2e-3
  buffer_size: 10_000
  batch_size: 256
  gradient_steps: 2
  exploration_initial_eps: 0.1
  exploration_final_eps: 0.0
  exploration_fraction: 1.0
  anticipation: 0.2                       # the share of episodes that a seat plays as the best response
  reservoir_size: 200_000                 # best-response decisions kept for the average policy
  average_learning_rate: linear(2e-3, 0)  # Adam's step size for the average policy
env:
  n_envs: 16
  competitive: true
net:
  hidden: [64]
eval:
  deterministic: false
space:
  algo:
    exploration_fraction: null
    average_learning_rate: tag(log, start, interval(3e-4, 0.01))
