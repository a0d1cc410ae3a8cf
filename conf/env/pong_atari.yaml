# Atari Pong from pixels.
# It serves by itself, so unlike other games it is evaluated greedily and with no FIRE pressed for the agent.
defaults: [/wrappers/atari, _self_]
steps: 1e7
env:
  id: rlcli.envs.atari:Atari
  kwargs: {game: pong, obs_type: grayscale, max_num_frames_per_episode: 108_000}
  workers: auto
algo: {gamma: 0.99}
eval: {max_steps: 27_000}
