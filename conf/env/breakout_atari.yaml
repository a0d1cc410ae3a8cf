# Atari Breakout from pixels.
defaults: [atari, _self_]
env:
  kwargs: {game: breakout}
