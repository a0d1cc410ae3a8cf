# Twin delayed DDPG.
defaults: [/rlcli/critics, _self_]
algo:
  _target_: rlcli.algos.td3.TD3
  policy_delay: 2
  tau: 0.02
  noise_std: 0.1
  target_policy_noise: 0.2          # the deviation of the noise on the target's action
  target_noise_clip: 0.5            # the limit of the noise on the target's action
space:
  algo:
    noise_std: tag(start, interval(0.05, 0.5))
