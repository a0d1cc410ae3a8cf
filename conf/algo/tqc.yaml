# Truncated quantile critics.
defaults: [sac, _self_]
algo:
  _target_: rlcli.algos.tqc.TQC
  n_quantiles: 25                   # of each critic
  top_quantiles_to_drop_per_net: 2  # against overestimation
