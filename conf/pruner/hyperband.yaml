# Successive halving in several brackets. Its resource counts evaluations.
kind: hyperband
min_resource: 2
reduction_factor: 3
