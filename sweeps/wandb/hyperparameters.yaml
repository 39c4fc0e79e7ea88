# A hyperparameter search run by W&B, not by Hydra. It needs an account. From the checkout's root:
#   wandb sweep sweeps/wandb/hyperparameters.yaml
#   wandb agent --count 20 ENTITY/dfgen/SWEEP_ID
name: dfgen-hyperparameters
project: dfgen
program: run.py
method: bayes
run_cap: 30

metric:
  name: best_dev_perplexity
  goal: minimize

parameters:
  optimizer.lr:
    distribution: log_uniform_values
    min: 0.0003
    max: 0.01
  model.dropout:
    values: [0.0, 0.1, 0.2, 0.3]
  size.hidden:
    values: [128, 192, 256]

command:
  - ${env}
  - ${interpreter}
  - ${program}
  - model=dfgen_c
  - labeler=niwf
  - logger.mode=online # the agent's server must see each result
  - ${args_no_hyphens}
