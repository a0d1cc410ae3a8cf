# Three agents cover three landmarks. Needs the pettingzoo extra.
id: mpe/simple_spread-v4
