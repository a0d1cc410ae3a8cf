"""The loop, evaluation, callbacks and checkpoints."""
