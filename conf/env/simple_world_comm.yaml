# Predators with a leader chase foragers; each role has its own policy. Needs the pettingzoo extra.
id: mpe/simple_world_comm-v3
