# Two-player Atari Pong from grey frames, by self-play. Needs the atari-two-player extra.
defaults: [boxing_two_player, _self_]
env:
  id: atari/pong-v3
