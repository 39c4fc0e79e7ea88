# The corpus's label column: classes for a discrete model, numbers for a continuous one.
_target_: dfgen.states.given.Given
scale: rank # for numbers. rank: s is the share of training labels below this one. minmax: from lowest to highest
