# Atari Pong from its 128 bytes of memory.
defaults: [pong_atari, _self_]
env:
  kwargs: {obs_type: ram}
  wrappers: {max_observation: null, resize: null, frame_stack: null}
