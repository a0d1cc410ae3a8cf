# The defaults suit this env.
steps: 100_000
