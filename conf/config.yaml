defaults:
  - _self_
  - logger: wandb
  - compare: default
  - dashboard: default
  - human_eval: default
  - classifier: default
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

task: train
s: null
seed: 0
output_dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
store_dir: store
model_dir: null

hydra:
  run:
    dir: .
  sweep:
    dir: ${output_dir}
  output_subdir: null
