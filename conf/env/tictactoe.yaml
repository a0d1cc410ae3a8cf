# Tic-tac-toe, by self-play.
defaults: [/selfplay/pool, _self_]
env:
  id: classic/tictactoe-v3
  api: aec
