# How rare the whole reply is (equations 10 and 11).
_target_: dfgen.states.nirf.NIRF
scale: rank # rank: s is the share of training replies below this one. minmax: as in the paper
