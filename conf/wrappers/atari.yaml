# The usual Atari stack, for a game that advances one grey frame a step.
noop_reset: {max_noops: 30}
sticky_actions: {probability: 0.0}
max_observation: {memory: 2}
frame_skip: {skip: 4}
episodic_life: {train_only: true}
resize: {width: 84, height: 84}
clip_reward: {}
frame_stack: {n: 4}
