defaults: [_self_, launch]

run: null       # a run or checkpoint folder, an MLflow run id or models:/NAME@ALIAS; null: the newest run
algo: null      # narrows the search for the newest run, and then for an agent that the zoo ships
env: null       # likewise
out: null       # a JSON file for the findings
