# Any ALE game, chosen by env.kwargs.game.
defaults: [/wrappers/atari, _self_]
steps: 1e7
env:
  id: rlcli.envs.atari:Atari
  kwargs: {game: pong, obs_type: grayscale, max_num_frames_per_episode: 108_000}
  workers: auto
algo: {gamma: 0.99}
eval:
  max_steps: 27_000
  # A greedy policy can wait for a serve, or go round one loop, until the game is cut.
  deterministic: false
  env:
    wrappers:
      fire_reset: {each_life: true}
