# GAIL's own keys, beside those of its inner algorithm.
algo:
  _target_: rlcli.algos.gail.GAIL
  dataset: null                       # the Minari id to imitate
  discriminator_learning_rate: 1e-3   # Adam's step size for the discriminator
  discriminator_updates: 4            # the discriminator's minibatches for each rollout
  discriminator_batch_size: 256       # rows from the dataset, and from the policy, in a discriminator's minibatch
  reward_sign: auto                   # positive rewards prolong episodes and negative ones end them; auto follows the data
space:
  algo:
    discriminator_learning_rate: tag(log, start, interval(1e-4, 3e-3))
