# MinAtar's Freeway. Needs the minatar extra.
id: rlcli.envs.games.minatar:MinAtar
kwargs: {game: freeway}
