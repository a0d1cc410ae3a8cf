# Independent uniform draws.
kind: random
