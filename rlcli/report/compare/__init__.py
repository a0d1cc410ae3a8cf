"""Curves and statistics across runs."""
