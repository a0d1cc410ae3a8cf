defaults: [_self_, train]

picture: null   # a PNG of what the agent sees
