# POPGym's CountRecallEasy: say how often a card's colour has been dealt. Needs memory, and the popgym extra.
id: popgym-CountRecallEasy-v0
