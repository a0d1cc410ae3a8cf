# Make its dataset from the shipped agent, in a folder with no such run of your own:
#   rlcli record algo=ppo env=lunar_lander episodes=20 dataset=lunar_lander/teacher-v0
algo: {dataset: lunar_lander/teacher-v0}
steps: 5000
