steps: 50_000
algo: {gamma: 0.99}
