steps: 40_000
net: {memory: lstm, hidden: [64]}
algo: {batch_size: 128, gradient_steps: 2, learning_rate: "linear(0.002, 0)", standardize_obs: true, standardize_reward: true}
