# CartPole with both velocities hidden, so that it needs memory.
id: CartPole-v1
wrappers:
  mask_observation: {indices: [1, 3]}
