steps: 400_000
