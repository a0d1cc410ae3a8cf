# Every combination, with `points` values from each interval.
kind: grid
points: 3
