defaults: [_self_, launch]

algo: null      # with env, the preset to verify; list shows only the presets that match
env: null
seeds: 3        # verify: how many of the evidence's seeds to run again
record: false   # verify: run on that many new seeds, and write them as the evidence of ./zoo/ALGO/ENV.yaml
episodes: 50    # verify, with record: the episodes that score each seed
file: null      # import: one of RL Zoo's hyperparams/*.yml, for the algo of that name
out: zoo        # import: the folder that gets ALGO/ENV_ID.yaml
envs: []        # import: further env ids, which take the file's atari or default entry
overwrite: false  # import: replace presets that exist, keeping each as .bak
