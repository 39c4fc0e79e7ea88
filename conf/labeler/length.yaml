# The reply's length in tokens.
_target_: dfgen.states.length.Length
scale: rank # rank: s is the share of training replies below this one. minmax: as in the paper
