# Seq2Seq-att's best replies, reranked by a reverse model.
defaults: [seq2seq_att, _self_]
_target_: dfgen.baselines.mmi_bidi.MMIBidi
n_best: 10 # the beam is at least this wide
