defaults: [_self_, launch]

runs: null            # folders or patterns, each searched for runs; null: runs/
experiment: null      # an MLflow experiment to take runs from
by: null              # config keys to group by; null: all that differ within a task, apart from the seed
metric: eval/return   # any key of metrics.jsonl
out: null             # the folder to write; null makes a new one under runs/
