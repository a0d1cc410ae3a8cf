# Two-player Atari Boxing from grey frames, by self-play. Needs the atari-two-player extra.
defaults: [/wrappers/atari, /selfplay/latest, _self_]
steps: 1e7
env:
  id: atari/boxing-v2
  kwargs: {obs_type: grayscale_image}   # or rgb_image; for ram, also choose wrappers=atari_two_player_ram
  wrappers:
    episodic_life: null
    agent_indicator: {}                 # both players see the same screen
  workers: auto
algo: {gamma: 0.99}
eval: {max_steps: 27_000}
