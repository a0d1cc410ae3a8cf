# Two-player Atari Surround from grey frames, by self-play. Needs the atari-two-player extra.
defaults: [boxing_two_player, _self_]
env:
  id: atari/surround-v2
