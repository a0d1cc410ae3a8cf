# A CNN for each image.
encoder: cnn
memory: null
