# Table 11: DFGen_c with NIWF against the baselines without a state.
model: seq2seq_att,mmi_bidi,marm,seq2seq_idf,dfgen_c
compare.table: 11
