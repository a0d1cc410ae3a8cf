# Make its dataset from the shipped agent, in a folder with no such run of your own:
#   rlcli record algo=dqn env=acrobot episodes=20 dataset=acrobot/teacher-v0
algo: {dataset: acrobot/teacher-v0}
steps: 100_000
