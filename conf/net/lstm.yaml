# An LSTM after the encoder.
memory: lstm
