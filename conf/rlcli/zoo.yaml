defaults: [_self_, launch]

algo: null      # with env, the preset to verify; list shows only the presets that match
env: null
seeds: 3        # verify: how many of the evidence's seeds to run again
record: false   # verify: run on that many new seeds, and write them as the evidence of ./zoo/ALGO/ENV.yaml
