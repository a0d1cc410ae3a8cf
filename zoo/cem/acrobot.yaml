steps: 200_000
