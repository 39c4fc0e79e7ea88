mode: offline # offline: the run stays in output_dir/wandb. online: it goes to W&B, with its config and sample text
project: dfgen
entity: null # a W&B team; null is your default one
posts: 100 # test posts in the table of replies; 0 logs no posts or replies
