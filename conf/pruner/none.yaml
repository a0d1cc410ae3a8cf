# Run every trial to its end.
kind: none
