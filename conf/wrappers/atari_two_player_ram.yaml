# For a two-player Atari game with env.kwargs.obs_type=ram.
noop_reset: {max_noops: 30}
sticky_actions: {probability: 0.0}
frame_skip: {skip: 4}
clip_reward: {}
agent_indicator: {}
