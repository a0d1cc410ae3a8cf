# MuJoCo's Walker2d. Needs the mujoco extra.
id: Walker2d-v5
