defaults: [_self_, launch]

run: null       # a run or checkpoint folder, an MLflow run id or models:/NAME@ALIAS; null: the newest run
algo: null      # narrows the search for the newest run, and then for an agent that the zoo ships
env: null       # likewise
dataset: null   # a new Minari id, such as cartpole/expert-v0; MINARI_DATASETS_PATH says where datasets live
episodes: 20    # games to record
seed: null      # null: the run's own evaluation episodes
changes: {}     # holds any env.* and eval.* overrides
