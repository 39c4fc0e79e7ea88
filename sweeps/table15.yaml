# Table 15: DFGen_c with NIWF against DFGen_d.
model: dfgen_c,dfgen_d
evaluation.judge: corpus
compare.table: 15
