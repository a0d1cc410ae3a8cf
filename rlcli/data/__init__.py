"""The collector and the replay."""
