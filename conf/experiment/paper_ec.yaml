# @package _global_
# DFGen_d on EC, with every setting as published (section 4.3). Needs dataset.path, or another dataset.
defaults:
  - paper_stc
  - override /dataset: ec
  - override /model: dfgen_d
