# Pong with sticky actions, as an example of an experiment file: rlcli train experiment=pong_sticky
defaults:
  - override /algo: ppo
  - override /env: pong_atari
env:
  wrappers:
    sticky_actions: {probability: 0.25}
