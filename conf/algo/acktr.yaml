# Actor-critic with a Kronecker-factored trust region.
defaults: [/rlcli/rollouts, _self_]
algo:
  _target_: rlcli.algos.acktr.ACKTR
  n_steps: 32
  learning_rate: linear(0.25, 0)
  gamma: 0.97
  ent_coef: 0.0               # the weight of the entropy bonus
  vf_coef: 0.5                # the weight of the value loss
  kl_clip: linear(0.005, 0)   # the most that a step may change the policy and the critic
  damping: 0.01               # added to the curvature
space:
  algo:
    learning_rate: tag(log, start, interval(0.03, 1))
    kl_clip: tag(log, start, interval(3e-4, 0.02))
