# A model for each measure of specificity.
model: dfgen_c
labeler: niwf,nirf,length
