# The preset for every Atari game.
defaults: [atari]
