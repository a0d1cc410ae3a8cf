# What the first release (commit dd0ffcc) offered, read from its code. Each value is a list of words.
# See test_release_1.py.
flags: -h --help -m --multirun -sc --shell-completion --version --traceback --trust --resolve -c job -c
  hydra -c all --cfg job --cfg hydra --cfg all -p x --package x -cd x --config-dir x -cp x --config-path
  x -cn x --config-name x
run_keys: seed steps out name zoo init device threads engine precision env.name env.id env.kwargs env.wrappers
  env.reset_options env.n_envs env.workers env.asynchronous env.timeout env.scale_actions env.rebuild
  env.replay_on_resume env.api env.policies env.competitive net.encoder net.hidden net.critic_hidden net.activation
  net.layer_norm net.orthogonal_init net.log_std_init net.use_expln net.shared net.critic_only net.channels
  net.kernels net.strides net.features net.image_hidden net.pixels net.memory net.memory_size net.sequence_length
  remote.actors remote.address remote.cpus selfplay callbacks eval.every eval.episodes eval.deterministic
  eval.metric eval.seed eval.n_envs eval.max_steps eval.opponent eval.env checkpoint.every checkpoint.keep
  log.every log.progress tracking.mlflow tracking.tensorboard tracking.model tracking.git_diff algo
commands:
  train:
    describes_a_run: true
    keys: overrides
  resume:
    keys: run algo env changes
  eval:
    keys: run algo env episodes seed out changes
  enjoy:
    keys: run algo env episodes seed video changes
  tune:
    describes_a_run: true
    keys: trials time workers objective trial_seeds finalists confirm_seeds holdout_seeds alpha publish
      storage study space sampler.kind sampler.n_startup_trials pruner.kind pruner.n_startup_trials pruner.n_warmup_steps
  compare:
    keys: runs experiment by metric out
  export:
    keys: run algo env out agent
  record:
    keys: run algo env dataset episodes seed changes
  zoo:
    subjects: list verify import
    keys: algo env seeds record episodes file out envs overwrite
  list:
    subjects: algos envs wrappers callbacks runs
    keys: ''
  check:
    describes_a_run: true
    keys: picture
  ui:
    keys: port
groups:
  env: acrobot ant atari bipedal_walker bipedal_walker_hardcore boxing_two_player breakout_atari cartpole
    cartpole_no_velocity connect_four half_cheetah hopper humanoid knights_archers_zombies lunar_lander
    lunar_lander_continuous minigrid_empty mountain_car mountain_car_continuous multiwalker pendulum pistonball
    point_maze pong_atari pong_ram pong_two_player pursuit rps simple_spread simple_world_comm surround_two_player
    swimmer tictactoe walker2d
  net: cnn gru lstm mlp
  wrappers: atari atari_two_player_ram none
  callbacks: stop_on_plateau video
  selfplay: latest pool
  experiment: pong_sticky sac_bipedal_walker_hardcore
  sampler: cmaes grid random tpe
  pruner: hyperband median none
  space: none
wrappers:
  action_lambda: function space
  action_noise: sigma probability
  agent_indicator: key type_only
  black_death: ''
  clip_actions: ''
  clip_reward: low high
  color_reduction: key mode
  delay_observations: key delay
  drop_terminal_reward: ''
  dtype: key dtype
  episodic_life: ''
  fire_reset: ''
  flatten: key
  frame_skip: skip
  frame_stack: key n padding
  mask_observation: key indices
  max_observation: key memory
  noop_reset: max_noops
  normalize_obs: key low high
  observation_lambda: function space
  pad_action_space: ''
  pad_observations: key
  rescale_action: low high
  reshape: key shape
  resize: key width height interpolation
  reward_lambda: function
  scale_reward: scale
  sticky_actions: probability
  time_limit: steps
callbacks:
  stop_after_time: seconds
  stop_at_return: threshold
  stop_on_plateau: patience min_gain
  video: every episodes format
adjustable_run_keys: steps device threads engine eval checkpoint log tracking callbacks env.workers env.timeout
  env.replay_on_resume remote
algos:
  a2c:
    target: rlcli.algos.a2c.A2C
    runs_with: env=cartpole
    adjustable: gamma gae_lambda learning_rate ent_coef vf_coef max_grad_norm
    fixed: n_steps normalize_advantage use_sde sde_sample_freq standardize_obs standardize_reward use_rms_prop
      rms_prop_like_tf
  acer:
    target: rlcli.algos.acer.ACER
    runs_with: env=cartpole
    adjustable: gamma learning_rate tau priority_alpha priority_beta correction_term delta ent_coef q_coef
      max_grad_norm learning_starts batch_size train_freq gradient_steps n_steps save_replay
    fixed: buffer_size prioritized her n_sampled_goal burn_in standardize_obs standardize_reward
  acktr:
    target: rlcli.algos.acktr.ACKTR
    runs_with: env=cartpole
    adjustable: gamma gae_lambda learning_rate ent_coef vf_coef kl_clip damping
    fixed: n_steps normalize_advantage use_sde sde_sample_freq standardize_obs standardize_reward
  ars:
    target: rlcli.algos.ars.ARS
    runs_with: env=cartpole
    adjustable: gamma alive_bonus_offset learning_rate delta_std n_top
    fixed: max_episode_steps zero_policy with_bias squash_output standardize_obs standardize_reward
  bc:
    target: rlcli.algos.bc.BC
    runs_with: env=cartpole algo.dataset=shown-v0
    adjustable: gamma learning_rate ent_coef
    fixed: dataset batch_size burn_in standardize_obs standardize_reward
  cem:
    target: rlcli.algos.cem.CEM
    runs_with: env=cartpole
    adjustable: gamma alive_bonus_offset elite_fraction extra_std
    fixed: max_episode_steps zero_policy with_bias squash_output standardize_obs standardize_reward sigma
  cmaes:
    target: rlcli.algos.cmaes.CMAES
    runs_with: env=cartpole
    adjustable: gamma alive_bonus_offset
    fixed: max_episode_steps zero_policy with_bias squash_output standardize_obs standardize_reward sigma
      diagonal
  crossq:
    target: rlcli.algos.crossq.CrossQ
    runs_with: env=pendulum
    adjustable: gamma learning_rate tau priority_alpha priority_beta noise_std learning_starts batch_size
      train_freq gradient_steps n_steps save_replay policy_delay
    fixed: buffer_size prioritized her n_sampled_goal burn_in standardize_obs standardize_reward n_critics
      noise_type ent_coef ent_coef_init target_entropy use_sde sde_sample_freq
  ddpg:
    target: rlcli.algos.td3.TD3
    runs_with: env=pendulum
    adjustable: gamma learning_rate tau priority_alpha priority_beta noise_std target_policy_noise target_noise_clip
      learning_starts batch_size train_freq gradient_steps n_steps save_replay policy_delay
    fixed: buffer_size prioritized her n_sampled_goal burn_in standardize_obs standardize_reward n_critics
      noise_type
  dqn:
    target: rlcli.algos.dqn.DQN
    runs_with: env=cartpole
    adjustable: gamma learning_rate tau priority_alpha priority_beta max_grad_norm learning_starts batch_size
      train_freq gradient_steps n_steps save_replay exploration_initial_eps exploration_final_eps exploration_fraction
      target_update_interval double
    fixed: buffer_size prioritized her n_sampled_goal burn_in standardize_obs standardize_reward adam_eps
      dueling
  gail:
    target: rlcli.algos.gail.GAIL
    runs_with: env=cartpole algo.dataset=shown-v0
    adjustable: gamma discriminator_learning_rate
    fixed: n_steps learning_rate gae_lambda normalize_advantage use_sde sde_sample_freq standardize_obs
      standardize_reward batch_size n_epochs clip_range clip_range_vf ent_coef vf_coef max_grad_norm target_kl
      dataset discriminator_updates discriminator_batch_size reward_sign inner
  gail_trpo:
    target: rlcli.algos.gail.GAIL
    runs_with: env=cartpole algo.dataset=shown-v0
    adjustable: gamma discriminator_learning_rate
    fixed: n_steps learning_rate gae_lambda normalize_advantage use_sde sde_sample_freq standardize_obs
      standardize_reward target_kl cg_max_steps cg_damping line_search_max_iter line_search_shrinking_factor
      batch_size n_critic_updates dataset discriminator_updates discriminator_batch_size reward_sign inner
  impala:
    target: rlcli.algos.impala.IMPALA
    runs_with: env=cartpole
    adjustable: gamma gae_lambda learning_rate ent_coef vf_coef max_grad_norm rho_max c_max
    fixed: n_steps normalize_advantage use_sde sde_sample_freq standardize_obs standardize_reward use_rms_prop
      rms_prop_like_tf
  mappo:
    target: rlcli.algos.ppo.MAPPO
    runs_with: env=cartpole
    adjustable: gamma gae_lambda learning_rate clip_range ent_coef vf_coef max_grad_norm n_steps batch_size
      n_epochs clip_range_vf target_kl normalize_advantage
    fixed: use_sde sde_sample_freq standardize_obs standardize_reward
  nfsp:
    target: rlcli.algos.nfsp.NFSP
    runs_with: env=tictactoe
    adjustable: gamma learning_rate tau priority_alpha priority_beta max_grad_norm average_learning_rate
      learning_starts batch_size train_freq gradient_steps n_steps save_replay exploration_initial_eps
      exploration_final_eps exploration_fraction target_update_interval double
    fixed: buffer_size prioritized her n_sampled_goal burn_in standardize_obs standardize_reward adam_eps
      dueling anticipation reservoir_size
  ppo:
    target: rlcli.algos.ppo.PPO
    runs_with: env=cartpole
    adjustable: gamma gae_lambda learning_rate clip_range ent_coef vf_coef max_grad_norm n_steps batch_size
      n_epochs clip_range_vf target_kl normalize_advantage
    fixed: use_sde sde_sample_freq standardize_obs standardize_reward
  ppo_lstm:
    target: rlcli.algos.ppo.PPO
    runs_with: env=cartpole
    adjustable: gamma gae_lambda learning_rate clip_range ent_coef vf_coef max_grad_norm n_steps batch_size
      n_epochs clip_range_vf target_kl normalize_advantage
    fixed: use_sde sde_sample_freq standardize_obs standardize_reward
  pqn:
    target: rlcli.algos.pqn.PQN
    runs_with: env=cartpole
    adjustable: gamma learning_rate q_lambda max_grad_norm n_steps n_epochs exploration_initial_eps exploration_final_eps
      exploration_fraction batch_size
    fixed: dueling standardize_obs standardize_reward
  qrdqn:
    target: rlcli.algos.qrdqn.QRDQN
    runs_with: env=cartpole
    adjustable: gamma learning_rate tau priority_alpha priority_beta max_grad_norm learning_starts batch_size
      train_freq gradient_steps n_steps save_replay exploration_initial_eps exploration_final_eps exploration_fraction
      target_update_interval double
    fixed: buffer_size prioritized her n_sampled_goal burn_in standardize_obs standardize_reward adam_eps
      dueling n_quantiles
  rainbow:
    target: rlcli.algos.rainbow.Rainbow
    runs_with: env=cartpole
    adjustable: gamma learning_rate tau priority_alpha priority_beta max_grad_norm learning_starts batch_size
      train_freq gradient_steps n_steps save_replay exploration_initial_eps exploration_final_eps exploration_fraction
      target_update_interval double
    fixed: buffer_size prioritized her n_sampled_goal burn_in standardize_obs standardize_reward adam_eps
      dueling n_atoms v_min v_max noisy_std
  random:
    target: rlcli.algos.random.Random
    runs_with: env=cartpole
    adjustable: gamma
    fixed: n_steps standardize_obs standardize_reward
  sac:
    target: rlcli.algos.sac.SAC
    runs_with: env=pendulum
    adjustable: gamma learning_rate tau priority_alpha priority_beta noise_std learning_starts batch_size
      train_freq gradient_steps n_steps save_replay policy_delay
    fixed: buffer_size prioritized her n_sampled_goal burn_in standardize_obs standardize_reward n_critics
      noise_type ent_coef ent_coef_init target_entropy use_sde sde_sample_freq
  soft_q:
    target: rlcli.algos.soft_q.SoftQ
    runs_with: env=cartpole
    adjustable: gamma learning_rate tau priority_alpha priority_beta max_grad_norm ent_coef learning_starts
      batch_size train_freq gradient_steps n_steps save_replay exploration_initial_eps exploration_final_eps
      exploration_fraction target_update_interval double
    fixed: buffer_size prioritized her n_sampled_goal burn_in standardize_obs standardize_reward adam_eps
      dueling
  td3:
    target: rlcli.algos.td3.TD3
    runs_with: env=pendulum
    adjustable: gamma learning_rate tau priority_alpha priority_beta noise_std target_policy_noise target_noise_clip
      learning_starts batch_size train_freq gradient_steps n_steps save_replay policy_delay
    fixed: buffer_size prioritized her n_sampled_goal burn_in standardize_obs standardize_reward n_critics
      noise_type
  tqc:
    target: rlcli.algos.tqc.TQC
    runs_with: env=pendulum
    adjustable: gamma learning_rate tau priority_alpha priority_beta noise_std learning_starts batch_size
      train_freq gradient_steps n_steps save_replay policy_delay
    fixed: buffer_size prioritized her n_sampled_goal burn_in standardize_obs standardize_reward n_critics
      noise_type ent_coef ent_coef_init target_entropy use_sde sde_sample_freq n_quantiles top_quantiles_to_drop_per_net
  trpo:
    target: rlcli.algos.trpo.TRPO
    runs_with: env=cartpole
    adjustable: gamma gae_lambda learning_rate target_kl cg_damping line_search_shrinking_factor n_steps
      batch_size n_critic_updates
    fixed: normalize_advantage use_sde sde_sample_freq standardize_obs standardize_reward cg_max_steps
      line_search_max_iter
  vpg:
    target: rlcli.algos.vpg.VPG
    runs_with: env=cartpole
    adjustable: gamma gae_lambda learning_rate policy_learning_rate ent_coef n_steps batch_size n_critic_updates
    fixed: normalize_advantage use_sde sde_sample_freq standardize_obs standardize_reward
result: format return_mean return_std returns lengths cut info metric score steps train_seconds seconds
  device threads engine weights_sha256 exact stop_reason best.score best.steps
eval: return_mean return_std returns lengths cut info metric score steps seed
checkpoint: format steps score weights_sha256 config groups
public_names: train resume evaluate load Agent Callback Algorithm AlgoConfig Supports Hyperparameter ActorCritic
  Adam hot UsageError RunError
functions:
  train: '*overrides trust=False **keys'
  resume: run *overrides trust=False **keys
  evaluate: run *overrides trust=False **keys
  load: run * trust=False
  hot: method
