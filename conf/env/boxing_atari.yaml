# Atari Boxing from pixels.
defaults: [atari, _self_]
env:
  kwargs: {game: boxing}
