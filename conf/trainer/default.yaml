accelerator: auto # cpu or gpu. auto: CUDA where there is one
devices: 1
num_nodes: 1
strategy: auto # several devices use DDP
precision: auto # 32 or bf16-mixed. auto: bf16-mixed where the processor has bfloat16
max_epochs: null # with neither limit set: 3 epochs, or for a small corpus 500 steps but at most 60 epochs
max_steps: null
val_check_interval: null # steps (or a fraction of an epoch) between checks on dev, each with a checkpoint. null: six or more
gradient_clip_val: 5.0
