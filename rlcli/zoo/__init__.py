"""Presets: publish, list and verify."""
