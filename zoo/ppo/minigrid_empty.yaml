steps: 30_000
