"""Importing the hyperparameter files of RL Baselines3 Zoo."""
