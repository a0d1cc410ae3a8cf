# Walk over stumps, pits and stairs. Needs the box2d extra.
id: BipedalWalkerHardcore-v3
