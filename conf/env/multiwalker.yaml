# Three walkers carry one package. Needs the pettingzoo extra.
id: sisl/multiwalker-v10
