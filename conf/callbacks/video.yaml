# Film one episode, five times in a run.
video: {}
