# Atari Freeway from pixels.
defaults: [atari, _self_]
env:
  kwargs: {game: freeway}
