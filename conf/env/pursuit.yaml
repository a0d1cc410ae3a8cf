# Eight pursuers surround evaders on a grid. Needs the pettingzoo extra.
id: sisl/pursuit-v6
