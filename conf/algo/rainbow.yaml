# Rainbow: double, dueling, prioritised, n-step, categorical and noisy DQN.
defaults: [dqn, _self_]
algo:
  _target_: rlcli.algos.rainbow.Rainbow
  dueling: true
  prioritized: true
  priority_alpha: 0.5
  standardize_reward: true          # divide rewards by the return's deviation, so that one support suits any env
  exploration_final_eps: 0.0
  exploration_fraction: 0.1
  n_atoms: 51                       # values that a return can take
  v_min: -10                        # the lowest value that a return can take
  v_max: 10                         # the highest value that a return can take
  noisy_std: 0.5                    # the starting noise on the last layer's weights; 0 for none
