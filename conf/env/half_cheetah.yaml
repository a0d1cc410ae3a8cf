# MuJoCo's HalfCheetah. Needs the mujoco extra.
id: HalfCheetah-v5
