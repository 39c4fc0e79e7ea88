# DFGen with a discrete state, such as an emotion.
defaults: [seq2seq_att, _self_]
_target_: dfgen.models.dfgen.DiscreteDFGen
gamma: 5.0 # where the learned weight of the state term starts. Paper: 1
feed_state: true # the decoder reads s too. Paper: false
