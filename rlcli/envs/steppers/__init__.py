"""What steps the envs in one process: a stepper for separate copies, and one for a batched env."""
