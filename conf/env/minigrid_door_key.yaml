# MiniGrid's smallest DoorKey: fetch the key, open the door and reach the goal. Needs the minigrid extra.
defaults: [minigrid_empty, _self_]
id: MiniGrid-DoorKey-5x5-v0
