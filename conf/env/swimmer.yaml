# MuJoCo's Swimmer. Needs the mujoco extra.
id: Swimmer-v5
