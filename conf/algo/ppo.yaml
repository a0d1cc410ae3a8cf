# Proximal policy optimisation.
algo:
  _target_: rlcli.algos.ppo.PPO
  n_steps: 128                # steps of each copy between updates
  batch_size: 256             # rows in a minibatch
  n_epochs: 10                # passes over each rollout
  learning_rate: 1e-3         # Adam's step size
  gamma: 0.98                 # the discount
  gae_lambda: 0.95            # 0 trusts the critic alone, 1 the rewards alone
  clip_range: 0.2             # how far a probability ratio may move
  clip_range_vf: null         # how far a value may move; null: no limit
  ent_coef: 0.0               # the weight of the entropy bonus
  vf_coef: 0.5                # the weight of the value loss
  max_grad_norm: 0.5          # the gradient is clipped to this norm
  target_kl: null             # end an update once a minibatch's KL passes 1.5 times this
  normalize_advantage: true   # standardise advantages in each minibatch
  use_sde: false              # state-dependent exploration (gSDE), for Box actions
  sde_sample_freq: -1         # steps between draws of its noise; -1 is n_steps
  standardize_obs: true       # by their running mean and deviation; images follow net.pixels instead
  standardize_reward: true    # by the running deviation of the discounted return
env:
  n_envs: 8
space:
  algo:
    learning_rate: tag(log, interval(1e-4, 5e-3))
    gamma: choice(0.9, 0.95, 0.98, 0.99, 0.995, 0.999)
    gae_lambda: interval(0.8, 1.0)
    clip_range: interval(0.1, 0.4)
    ent_coef: tag(log, interval(1e-5, 0.05))
    n_steps: choice(32, 64, 128, 256, 512)
    n_epochs: choice(4, 10, 20)
