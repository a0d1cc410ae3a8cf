# The defaults suit this game. The score is the average policy's, with its moves sampled, against a random player.
steps: 200_000
