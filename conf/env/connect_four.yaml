# Connect Four, by self-play.
defaults: [/selfplay/pool, _self_]
env:
  id: classic/connect_four-v3
  api: aec
