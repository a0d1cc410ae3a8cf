"""Composition of YAML and overrides. Hydra and OmegaConf stop here."""
