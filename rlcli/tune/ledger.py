"""Another name for `rlcli.tune.storage`, which the benchmarks import."""

from rlcli.tune.storage import Database as Database
