steps: 12_000
algo: {her: future, gamma: 0.95, n_steps: 2}
