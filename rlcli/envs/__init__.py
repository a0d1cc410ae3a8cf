"""Gymnasium and PettingZoo envs behind one interface: a batch of seats."""
