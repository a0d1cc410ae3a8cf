"""Batched envs, which hold all their copies in one object."""
