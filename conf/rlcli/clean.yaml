defaults: [_self_, launch]

"yes": false                      # true removes what is listed
what: [failed, replays, builds]   # failed runs, the replays of finished runs, and the native engine's builds
days: 7                           # a replay is old once its run has been finished for this long, and a build unused
runs: null                        # folders, each searched for runs; null: runs/
