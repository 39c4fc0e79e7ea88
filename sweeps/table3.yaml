# Table 3: how well DFGen_d fits the references under each class.
model: dfgen_d
compare.table: 3
