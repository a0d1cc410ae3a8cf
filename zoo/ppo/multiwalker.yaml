steps: 60_000
net: {log_std_init: -0.5}
algo: {gamma: 0.99}
