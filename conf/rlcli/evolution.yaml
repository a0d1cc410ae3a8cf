# The keys of every evolution strategy. The population is env.n_envs.
algo:
  gamma: 1.0                  # the discount in a candidate's fitness
  max_episode_steps: 1000     # a candidate's episode is cut here
  alive_bonus_offset: 0       # added to each step's reward, to cancel a bonus for standing still
  zero_policy: false          # start every parameter at zero
  with_bias: true             # false leaves the biases out of the dense layers
  squash_output: false        # pass Box actions through tanh, instead of clipping them
  standardize_obs: true       # standardise observations by their running mean and deviation
  standardize_reward: false   # takes no other value: these methods ignore the rewards' scale
env:
  n_envs: 16
net:
  hidden: []
  memory_size: 8
