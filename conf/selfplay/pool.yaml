# Some copies pit the learner against frozen past policies, which keeps it from chasing its own tail.
pool_size: 20       # past policies to keep
pool_share: 0.5     # the share of copies that play the pool; the rest play the current policy
every: auto         # steps between additions to the pool; auto is a fortieth of the run
