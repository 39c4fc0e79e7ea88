# The class as a token before the post.
defaults: [seq2seq_att, _self_]
_target_: dfgen.baselines.enc_bef.EncBef
