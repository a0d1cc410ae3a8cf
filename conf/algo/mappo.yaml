# PPO whose critic also sees the global state of a multi-agent env.
defaults: [ppo, _self_]
algo:
  _target_: rlcli.algos.ppo.MAPPO
