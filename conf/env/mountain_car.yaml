# Rock a car up a hill.
id: MountainCar-v0
