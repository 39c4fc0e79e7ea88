# DFGen with a continuous state, such as specificity.
defaults: [dfgen_d, _self_]
_target_: dfgen.models.dfgen.ContinuousDFGen
sigma: 0.3 # the Gaussian kernel's width. Paper: 1
