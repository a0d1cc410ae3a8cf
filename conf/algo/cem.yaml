# The cross-entropy method.
defaults: [/rlcli/evolution, _self_]
algo:
  _target_: rlcli.algos.cem.CEM
  sigma: 0.5                  # the first spread of each parameter
  elite_fraction: 0.25        # the share of candidates that set the next generation
  extra_std: linear(0.2, 0)   # spread that is added to that of the best candidates
space:
  algo:
    sigma: tag(log, interval(0.05, 2))
    elite_fraction: interval(0.1, 0.5)
    extra_std: tag(log, start, interval(0.01, 0.5))
