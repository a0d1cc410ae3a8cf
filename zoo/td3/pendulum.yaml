steps: 10_000
net: {hidden: [64, 64]}
# Rounded from the winner of a study at 4,500 steps, whose lead over the defaults was within chance.
algo: {learning_rate: 0.0016, gamma: 0.95, tau: 0.03, noise_std: 0.45}
