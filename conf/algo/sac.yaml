# Soft actor-critic.
defaults: [/rlcli/critics, _self_]
algo:
  _target_: rlcli.algos.sac.SAC
  ent_coef: auto                    # the temperature: a number, or auto to learn it
  ent_coef_init: 0.2                # where a learned temperature starts
  target_entropy: auto              # the entropy that a learned temperature aims for; auto is minus the number of actions
  use_sde: false                    # state-dependent exploration (gSDE); start it with net.log_std_init=-3
  sde_sample_freq: -1               # steps between draws of gSDE's noise; -1 is train_freq
space:
  algo:
    ent_coef_init: tag(log, interval(0.01, 1))
