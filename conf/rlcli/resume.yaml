defaults: [_self_, launch]

run: null       # the run's folder, or an MLflow run id; null: the newest run of algo and env
algo: null      # narrows the search for the newest run
env: null       # likewise
changes: {}     # holds every other override, such as steps=N; each is applied or refused by name
