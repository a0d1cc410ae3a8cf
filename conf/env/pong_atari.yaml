# Atari Pong from pixels.
defaults: [atari, _self_]
env:
  kwargs: {game: pong}
