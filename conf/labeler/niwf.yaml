# How rare the reply's rarest word is (equations 12 to 14).
_target_: dfgen.states.niwf.NIWF
scale: rank # rank: s is the share of training replies below this one. minmax: as in the paper
unknown_words: false # whether words outside the vocabulary count. Paper: true
