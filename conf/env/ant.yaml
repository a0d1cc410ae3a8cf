# MuJoCo's Ant. Needs the mujoco extra.
id: Ant-v5
