# One model, decoded at the paper's five levels.
model: dfgen_c
labeler: niwf
s: 0,0.2,0.5,0.8,1
