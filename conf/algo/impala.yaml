# IMPALA: actor-critic with V-trace, in this process or on remote.actors.
defaults: [a2c, _self_]
algo:
  _target_: rlcli.algos.impala.IMPALA
  n_steps: 16
  rho_max: 1.0                # where V-trace truncates the importance ratio of each step's own error
  c_max: 1.0                  # where V-trace truncates the importance ratios that carry later errors back
