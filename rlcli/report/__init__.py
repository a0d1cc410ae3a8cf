"""Statistics, plots and video."""
