steps: 150_000
