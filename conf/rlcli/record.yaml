defaults: [_self_, launch]

run: null       # a run or checkpoint folder, an MLflow run id, models:/NAME@ALIAS, random or module:function; null: the newest run
file: null      # in place of a policy, a CSV file with the columns of a trace
algo: null      # without run: narrows the search for the newest run, and then for an agent that the zoo ships
env: null       # likewise; with run or file, the env that is played or logged
dataset: null   # a new Minari id, such as cartpole/expert-v0; MINARI_DATASETS_PATH says where datasets live
episodes: 20    # games to record
seed: null      # null: the run's own evaluation episodes
changes: {}     # holds any env.* and eval.* overrides
