"""The Optuna study and its confirmation on unseen seeds."""
