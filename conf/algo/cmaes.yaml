# Covariance matrix adaptation. Needs the cmaes extra.
defaults: [/rlcli/evolution, _self_]
algo:
  _target_: rlcli.algos.cmaes.CMAES
  sigma: 0.5                  # the first spread of each parameter
  diagonal: false             # adapt only the covariance's diagonal, for larger networks
space:
  algo:
    sigma: tag(log, interval(0.05, 2))
    diagonal: choice(false, true)
