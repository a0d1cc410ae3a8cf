# CrossQ: SAC with batch renormalisation in place of target networks.
defaults: [sac, _self_]
algo:
  _target_: rlcli.algos.crossq.CrossQ
  policy_delay: 3
space:
  algo:
    tau: null
