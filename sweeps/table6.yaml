# Table 6: DFGen_d, given each reference's class, against the six baselines.
model: seq2seq_att,mmi_bidi,marm,seq2seq_idf,enc_bef,ecm,dfgen_d
evaluation.judge: corpus
compare.table: 6
