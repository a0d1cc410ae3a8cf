steps: 10_000
net: {hidden: [64, 64]}
