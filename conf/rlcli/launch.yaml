# Hydra's own settings, which only a multirun uses. Runs keep their own folders, so Hydra's files go out of the way.
hydra:
  output_subdir: null
  sweep:
    dir: runs/.launches/${now:%Y%m%d-%H%M%S-%f}
    subdir: ""
  job:
    chdir: false
