# Land between two flags, with continuous throttles. Needs the box2d extra.
id: LunarLanderContinuous-v3
