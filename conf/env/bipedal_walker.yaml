# Walk over rough ground. Needs the box2d extra.
id: BipedalWalker-v3
