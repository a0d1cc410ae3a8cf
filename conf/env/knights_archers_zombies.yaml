# Knights and archers hold back zombies. Needs the pettingzoo extra.
id: butterfly/knights_archers_zombies-v11
# An episode would otherwise depend on the one before it.
rebuild: true
