# A study of 14 trials at 40,000 steps found nothing better than the defaults.
steps: 60_000
