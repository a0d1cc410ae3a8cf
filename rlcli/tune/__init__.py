"""The Optuna study and its confirmation on unseen seeds.

`coordinator` runs a study. `plan` checks the request and makes its `spec`, `supervisor` keeps `worker` processes
going through the search and the later `stages`, and `verdict` judges the result. They share a `study`, in `storage`.
"""
