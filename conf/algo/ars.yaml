# Augmented random search.
defaults: [/rlcli/evolution, _self_]
algo:
  _target_: rlcli.algos.ars.ARS
  learning_rate: 0.1          # the step size
  delta_std: 0.15             # the spread of the paired perturbations
  n_top: 4                    # the best pairs, which set the step
space:
  algo:
    learning_rate: tag(log, start, interval(0.005, 0.5))
    delta_std: tag(log, interval(0.01, 0.5))
    n_top: choice(2, 4, 8)
