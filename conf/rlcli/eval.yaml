defaults: [_self_, launch]

run: null       # a run or checkpoint folder, an MLflow run id, models:/NAME@ALIAS, random or module:function; null: the newest run
runs: null      # several of those, or folders of runs, to play on the same episodes; each is compared with the first
scenarios: null # files of conf/scenario/, each of which changes env and eval; `default` changes nothing
algo: null      # without run: narrows the search for the newest run, and then for an agent that the zoo ships
env: null       # likewise; with run or runs, the env to play, which a function needs
episodes: null  # null: as many as the run's own evaluation
seed: null      # null: the run's own evaluation episodes
out: null       # a JSON file for the result; with runs or scenarios a folder, and null makes one under runs/
trace: null     # a CSV file with a row for each step; a plot of the first episode goes beside it
changes: {}     # holds any env.* and eval.* overrides
