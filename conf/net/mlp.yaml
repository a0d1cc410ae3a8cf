# Dense layers alone; an image is flattened.
encoder: mlp
memory: null
