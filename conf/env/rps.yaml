# Rock, paper, scissors. The solution is a mixed strategy, so evaluation samples.
defaults: [/selfplay/latest, _self_]
env:
  id: classic/rps-v2
eval: {deterministic: false}
