# Behaviour cloning from a Minari dataset; steps count updates. Needs the imitation extra.
steps: 3000
algo:
  _target_: rlcli.algos.bc.BC
  dataset: null                     # the Minari id to imitate
  learning_rate: linear(3e-3, 0)    # Adam's step size
  batch_size: 256                   # transitions in a minibatch
  ent_coef: 0.0                     # the weight of the entropy bonus
  burn_in: 16                       # with memory, steps that warm it up before a sequence's loss begins
  standardize_obs: true             # standardise observations by the dataset's mean and deviation
  gamma: 1.0                        # takes no other value
  standardize_reward: false         # takes no other value
space:
  algo:
    learning_rate: tag(log, start, interval(1e-4, 1e-2))
    ent_coef: tag(log, start, interval(1e-4, 0.3))
