# GAIL around TRPO.
defaults: [trpo, /rlcli/discriminator, _self_]
algo:
  inner: rlcli.algos.trpo.TRPO   # the algorithm that learns from the rewritten rewards
