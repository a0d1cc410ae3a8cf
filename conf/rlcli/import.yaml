defaults: [_self_, launch]

file: null          # the agent's .zip, or the RL Zoo folder that holds it
env: null           # the env that it was trained on; null: the one in RL Zoo's args.yml
out: null           # a new folder, which becomes the REF
config: auto        # RL Zoo's config.yml for it: auto (the one beside it, if any), a file, or false
vecnormalize: auto  # its VecNormalize, which needs --trust: auto (the one beside it, if any), a file, or false
changes: {}         # holds any env.* and eval.* overrides
