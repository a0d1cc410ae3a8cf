"""Importing the agents that Stable-Baselines3 saves. `importer.py` lists the steps."""
