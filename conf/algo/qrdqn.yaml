# Quantile regression DQN.
defaults: [dqn, _self_]
algo:
  _target_: rlcli.algos.qrdqn.QRDQN
  n_quantiles: 16                   # quantiles of each action's return
