# One model, decoded with each of NLPCC's six emotions. Needs a corpus with those labels.
model: dfgen_d
labeler: given
s: other,like,sadness,disgust,anger,happiness
