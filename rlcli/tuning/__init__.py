"""The Optuna study and its confirmation on unseen seeds.

`coordinator` runs a study. `plan` checks the request and makes its `spec`, `supervisor` keeps `worker` processes
going through the search and the later `stages`, and `verdict` judges the result. They share a `study`, in `storage`.
`task` has every trial scored as the baseline is, and `continuing` checks a command against a stored study.
A worker is a `child` process, or a job that was `launched` from one. `base.stopping` has it save before it ends.
"""
