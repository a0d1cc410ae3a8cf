# Soft Q-learning: a Boltzmann policy that is rewarded for its entropy.
defaults: [dqn, _self_]
algo:
  _target_: rlcli.algos.soft_q.SoftQ
  exploration_final_eps: 0.0
  ent_coef: 0.05                    # the temperature
space:
  algo:
    ent_coef: tag(log, start, interval(0.003, 0.5))
