# Trust region policy optimisation.
defaults: [/rlcli/rollouts, _self_]
algo:
  _target_: rlcli.algos.trpo.TRPO
  target_kl: linear(0.01, 0.001)      # the bound on each update's KL
  cg_max_steps: 10                    # iterations of conjugate gradient
  cg_damping: 0.1                     # added to the Fisher matrix's diagonal
  line_search_max_iter: 10            # step lengths to try
  line_search_shrinking_factor: 0.8   # the ratio of each step length that is tried to the one before
  batch_size: 256                     # rows in a minibatch of the critic
  n_critic_updates: 10                # the critic's passes over each rollout
net:
  shared: false
space:
  algo:
    target_kl: tag(log, start, interval(0.002, 0.05))
    n_steps: choice(64, 128, 256, 512)
