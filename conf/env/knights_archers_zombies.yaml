# Knights and archers hold back zombies. Needs the pettingzoo extra.
id: butterfly/knights_archers_zombies-v11
