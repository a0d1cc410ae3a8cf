# MinAtar's Space Invaders. Needs the minatar extra.
id: rlcli.envs.games.minatar:MinAtar
kwargs: {game: space_invaders}
