# A mixture of hidden responding mechanisms.
defaults: [seq2seq_att, _self_]
_target_: dfgen.baselines.marm.MARM
mechanisms: 4
searched: 2 # the likeliest mechanisms that replies are searched under
