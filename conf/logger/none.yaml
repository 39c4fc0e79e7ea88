mode: disabled # no W&B run
