# MiniGrid's empty room; env.id picks any other task. Needs the minigrid extra.
id: MiniGrid-Empty-5x5-v0
wrappers:
  image_only: {_target_: minigrid.wrappers.ImgObsWrapper}
