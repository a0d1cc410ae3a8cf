defaults: [_self_, launch]

run: null       # a run or checkpoint folder, an MLflow run id or models:/NAME@ALIAS; null: the newest run
algo: null      # narrows the search for the newest run, and then for an agent that the zoo ships
env: null       # likewise
episodes: 1     # games to show
seed: null      # null: the run's own evaluation episodes
video: null     # an .mp4 or .gif to write instead of opening a window
changes: {}     # holds any env.* and eval.* overrides
