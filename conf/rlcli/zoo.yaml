defaults: [_self_, launch]

algo: null      # with env, the preset to verify; list shows only the presets that match
env: null
seeds: 3        # verify: how many of the evidence's seeds to run again
record: false   # verify: run on that many new seeds, and write them as the evidence of ./zoo/ALGO/ENV.yaml
episodes: 50    # verify, with record: the episodes that score each seed
file: null      # import: one of RL Zoo's hyperparams/*.yml, or the config.yml that it saved with an agent
out: zoo        # import: the folder that gets ALGO/ENV_ID.yaml
envs: []        # import: further env ids, as ID or MODULE:ID, each with the entry that RL Zoo would use
overwrite: false  # import: replace presets that exist, keeping each as .bak
