# Swing a pendulum upright.
id: Pendulum-v1
