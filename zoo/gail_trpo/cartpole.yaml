# Make its dataset from the shipped agent, in a folder with no such run of your own:
#   rlcli record algo=ppo env=cartpole episodes=20 dataset=cartpole/teacher-v0
algo: {dataset: cartpole/teacher-v0}
steps: 100_000
