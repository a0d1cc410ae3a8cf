"""Errors, settings, seeds and files: what every other part shares."""
