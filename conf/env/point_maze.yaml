# Roll a ball to a goal, with a reward only on arrival. Needs the robotics extra.
env:
  id: PointMaze_Open-v3
  kwargs: {continuing_task: true, reset_target: false, max_episode_steps: 100}
eval: {metric: success}
