"""MLflow and other sinks, fed from a run's folder."""
