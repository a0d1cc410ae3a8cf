# MuJoCo's Humanoid. Needs the mujoco extra.
id: Humanoid-v5
