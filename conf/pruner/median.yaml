# Stop a trial that is under the median of earlier ones. Its steps count evaluations.
kind: median
n_startup_trials: 5
n_warmup_steps: 4
