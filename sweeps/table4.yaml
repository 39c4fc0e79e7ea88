# Table 4: DFGen_d's accuracy for each class.
model: dfgen_d
compare.table: 4
