# IMPALA: actor-critic with V-trace, in this process or on remote.actors.
defaults: [a2c, _self_]
algo:
  _target_: rlcli.algos.impala.IMPALA
  n_steps: 16
  rho_max: 1.0                # importance ratios are truncated here in each step's error
  c_max: 1.0                  # and here in the trace
