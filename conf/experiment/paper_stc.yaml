# @package _global_
# DFGen_c with NIWF on STC, with every setting as published (section 4.3). Needs dataset.path, or another dataset.
defaults:
  - override /dataset: stc
  - override /model: dfgen_c
  - override /size: paper
  - override /decode: paper

data: {tokenizer: jieba, max_words: 100}
labeler: {scale: minmax, unknown_words: true}
model: {tied: false, dropout: 0.0, init: uniform, sigma: 1.0, gamma: 1.0, feed_state: false} # each where the model has it
loss: {negatives: null, blank_posts: 0.0, hide_rare: 0.0}
optimizer: {lr: 0.001, weight_decay: 0.0, decay: false, lazy: false}
trainer: {max_epochs: 12, precision: 32}
decode: {max_words: 100}
