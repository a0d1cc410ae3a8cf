defaults: [_self_, launch]

run: null       # a run or checkpoint folder, an MLflow run id, models:/NAME@ALIAS, random or module:function; null: the newest run
algo: null      # without run: narrows the search for the newest run, and then for an agent that the zoo ships
env: null       # likewise; with run, the env to play, which a function needs
episodes: 1     # games to show
seed: null      # null: the run's own evaluation episodes
video: null     # an .mp4 or .gif to write instead of opening a window
changes: {}     # holds any env.* and eval.* overrides
