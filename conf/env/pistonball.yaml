# Twenty pistons roll a ball to the wall together. Needs the pettingzoo extra.
env:
  id: butterfly/pistonball-v6
  kwargs: {continuous: true, max_cycles: 125}
  wrappers:
    color_reduction: {mode: b}
    resize: {width: 84, height: 84, interpolation: linear}
    frame_stack: {n: 3}
  n_envs: 2
  workers: auto
eval: {n_envs: 2}
