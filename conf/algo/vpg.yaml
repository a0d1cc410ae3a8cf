# Vanilla policy gradient, with a fitted critic as its baseline.
defaults: [/rlcli/rollouts, _self_]
algo:
  _target_: rlcli.algos.vpg.VPG
  n_steps: 64
  policy_learning_rate: linear(3e-3, 0)   # the actor's step size; learning_rate is the critic's
  ent_coef: 0.0               # the weight of the entropy bonus
  batch_size: 256             # rows in a minibatch of the critic
  n_critic_updates: 5         # the critic's passes over each rollout
net:
  shared: false
space:
  algo:
    policy_learning_rate: tag(log, start, interval(3e-4, 0.02))
