# Stop once five evaluations in a row bring no new best.
stop_on_plateau: {patience: 5}
