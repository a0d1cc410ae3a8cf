# A study's worker, as a launcher's job.
defaults: [_self_, launch]

worker: 0
