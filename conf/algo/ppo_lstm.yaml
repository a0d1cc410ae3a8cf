# PPO with an LSTM, under the name that RL Zoo gives it.
defaults: [ppo, _self_]
net:
  memory: lstm
