# Swing a two-link arm above a line.
id: Acrobot-v1
