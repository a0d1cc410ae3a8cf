# Two-player Atari Pong from the console's 128 bytes, by self-play. Needs the atari-two-player extra.
defaults: [/wrappers/atari_two_player_ram, /selfplay/latest, _self_]
steps: 1e7
env:
  id: atari/pong-v3
  kwargs: {obs_type: ram}
  workers: auto
algo: {gamma: 0.99}
eval: {max_steps: 27_000}
