# The Emotional Chatting Machine. size.usage is the width of its class embedding and internal memory.
defaults: [seq2seq_att, _self_]
_target_: dfgen.baselines.ecm.ECM
lexicon_path: null # a table of words (column text) and their classes (column label). null: induced from the labels
lexicon_size: 200 # the most words induced for a class
