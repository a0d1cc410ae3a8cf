# Generative adversarial imitation of a Minari dataset, around PPO. Needs the imitation extra.
defaults: [ppo, /rlcli/discriminator, _self_]
algo:
  inner: rlcli.algos.ppo.PPO   # the algorithm that learns from the rewritten rewards
