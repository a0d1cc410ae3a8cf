# Truncated quantile critics.
defaults: [sac, _self_]
algo:
  _target_: rlcli.algos.tqc.TQC
  n_quantiles: 25                   # quantiles that each critic gives
  top_quantiles_to_drop_per_net: 2  # each critic's highest quantiles that the target leaves out, against overestimation
