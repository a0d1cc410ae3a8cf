# What a preset whose evidence has format 1 takes for granted, where today's defaults differ.
algo:
  hold_statistics: false
env:
  mask_method: false
  channels_first: false
eval:
  resize_batch: false
net:
  tables: false
