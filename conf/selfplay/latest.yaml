# Every seat plays the current policy, and every seat's experience is learned from.
pool_size: 0
pool_share: 0.0
every: auto
