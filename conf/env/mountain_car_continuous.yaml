# Rock a car up a hill, with a continuous throttle.
id: MountainCarContinuous-v0
