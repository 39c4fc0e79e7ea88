# Table 10: DFGen_c with NIRF and with NIWF.
model: dfgen_c
labeler: nirf,niwf
compare.table: 10
