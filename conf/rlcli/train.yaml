# Every key of a run, with its default. The algorithm and env files, the zoo preset, an experiment file and the
# command line are laid over this, in that order.
defaults:
  - _self_
  - launch
  - /algo: ppo
  - /env: cartpole
  - /net: null
  - /wrappers: null
  - /callbacks: null
  - /selfplay: null
  - /space: null
  - /zoo: auto
  - /experiment: null

seed: 0                     # fixes the result, with the config
steps: 200_000              # the budget in env steps; the last rollout is finished, so a run may pass it
out: null                   # the run's folder; null makes a new one under runs/
name: null                  # groups runs under runs/NAME/ and in one MLflow experiment
zoo: auto                   # the preset: auto (ALGO/ENV where one exists), none, or a path under zoo/
init: null                  # a REF whose policy this run starts from
device: auto                # cpu, cuda or cuda:N; auto takes a GPU only for a large network
threads: auto               # torch's threads; auto takes more than one only for a large network
engine: auto                # eager, native, or auto: native where a compiler exists and the run repays the build; fastest: even if it doesn't
precision: float32          # bfloat16 rounds the operands of large products; needs native, and a CPU that has it
conceal: []                 # arguments that are credentials, whatever their names, as in [env.kwargs.licence]
reveal: []                  # arguments that are not, whatever their names, and so are stored as they are

env:
  name: null                # what followed env=
  id: null                  # a Gymnasium or PettingZoo id, or module:name
  kwargs: {}                # arguments of the env's constructor
  wrappers: {}              # the stack, by name, in order of application
  reset_options: {}         # passed to every reset; numbers may follow a schedule
  info: {}                  # numbers in the steps' info to log for each episode, as in {cost: sum}: sum, mean or last
  n_envs: 1                 # copies, which change the result; the algorithm sets its own default
  batched: false            # ask for all the copies in one object: make_vec for a Gymnasium id, else num_envs=env.n_envs
  workers: 0                # processes, which leave the result alone; 0 steps in this one, auto takes one per core
  asynchronous: false       # act on the workers that are ready, for step times that vary; gives up exactness
  timeout: 300              # seconds that a worker may spend on one step; 0 waits for ever
  scale_actions: true       # map the policy's -1..1 to the bounds of Box actions; false only clips
  rebuild: null             # make the env anew for each episode; null does so for those known to need it
  replay_on_resume: true    # restore open episodes by replaying their actions; turn it off for hardware
  replay_limit: 1_000_000   # bytes of actions that each copy keeps for that, 4 for each number; 0 sets no limit
  api: auto                 # for a PettingZoo id: parallel, aec, or auto (parallel where it is offered)
  policies: shared          # shared (where spaces match), separate, or a mapping of names to agent patterns
  competitive: null         # score each seat against eval.opponent; null: two-player turn-based games and self-play
  exclusive: false          # the env can exist only once: keep one copy, and close it during each evaluation
  mask_method: true         # take masks from the env's action_masks(), if it has that method
  max_items: 32             # a Sequence's items, and a Graph's nodes, are padded to this many; padding costs time
  max_edges: 128            # a Graph's edges are padded to this many
  channels_first: true      # wrappers recognise an image whose channels come first; false: they take the last axis

net:
  encoder: auto             # auto (a CNN for each image), mlp, cnn, or {_target_: module:Class, ...}
  hidden: [64, 64]          # the layers after the encoder, without images
  critic_hidden: null       # the critic's layers; null: the same as the actor's
  activation: tanh          # tanh, relu, leaky_relu, elu, gelu or silu; a CNN always uses relu
  layer_norm: false         # normalise each hidden layer
  orthogonal_init: true     # false keeps torch's own initialisation
  log_std_init: 0.0         # the starting spread of continuous actions
  use_expln: false          # let gSDE's deviations grow only logarithmically above 1
  shared: null              # one encoder and memory for actor and critic; null: only with images
  critic_only: []           # entries of a Dict observation that the actor doesn't see
  channels: [32, 64, 64]    # the CNN's convolutions
  kernels: [8, 4, 3]        # their kernel sizes
  strides: [4, 2, 1]        # their strides
  features: 512             # the CNN's output width
  image_hidden: []          # the layers after the encoder, with images
  pixels: scale             # scale (to 0..1), center (subtract each pixel's running mean), or standardize (also divide by its deviation)
  tables: true              # read numbers that aren't pixels as a vector, whatever their shape; false: as an image
  item_features: 32         # the width of the layers over each item of a Sequence, or node of a Graph
  message_steps: 2          # the edges that news crosses in a Graph
  unit_free: true           # running statistics rest on the data alone; false: they start at mean 0 and variance 1
  memory: null              # lstm or gru, between the encoder and the hidden layers
  memory_size: 64           # the memory's width
  sequence_length: 32       # the steps that a gradient flows back through memory

rnd:
  coef: 0                   # the weight of a bonus for new observations (random network distillation); 0 for none
  learning_rate: 3e-4       # Adam's step size for its predictor
  width: 64                 # of its networks' layers

remote:
  actors: 0                 # for algo=impala: Ray actors that each step env.n_envs copies; gives up exactness
  address: null             # the Ray cluster: HOST:PORT, or null for RAY_ADDRESS or else this machine
  cpus: 1                   # the CPUs that Ray reserves for each actor

selfplay: null              # for competitive games: selfplay=latest or selfplay=pool
callbacks: {}               # by name, like wrappers

eval:
  every: auto               # steps between evaluations; auto is a tenth of the run, 0 only at the end
  after: 0                  # skip those evaluations until this part of the run is done
  min_train_return: null    # skip them while the last 10 training episodes average less than this
  episodes: 10              # whole games per evaluation
  cases: null               # the episodes to play instead, each as {seed: N, options: {...}}, with either part optional
  deterministic: true       # take the most likely action; false samples
  metric: return            # what best, stopping and tuning maximise: return, or a number in the last info or env.info
  seed: 0                   # seeds the evaluation's episodes, so that all runs play the same; null: the run's seed
  n_envs: 10                # copies to play them on; the episodes are the same for any number, except in a batched env
  resize_batch: true        # give a batched env that number as its num_envs, as env.batched=true always does
  max_steps: 10_000         # an episode is cut here, and counted in `cut`
  opponent: random          # in a competitive game: random, human, a REF or module:function
  baseline: null            # a policy to show beside the run's, on the same episodes: random, module:function or a REF
  baseline_wrappers: null   # the stack through which a function as baseline sees the env; null: that of the env's file
  env: {}                   # what differs from env

checkpoint:
  every: auto               # steps between checkpoints; auto is a tenth of the run, 0 only at the end
  keep: 0                   # earlier policies to keep, as checkpoints/step_N

log:
  every: auto               # steps between rows of metrics.jsonl; auto is a hundredth of the run
  progress: true            # show progress and the closing summary

tracking:
  mlflow: true              # send the run to MLFLOW_TRACKING_URI, or else to runs/mlflow.db
  tensorboard: false        # also write the metrics to tensorboard/ in the run's folder
  model: true               # log and register the best policy as an MLflow model
  git_diff: false           # also log the uncommitted changes of the working folder's repository
