# A GRU after the encoder.
memory: gru
