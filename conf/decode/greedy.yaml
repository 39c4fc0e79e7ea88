# The likeliest word at each step.
defaults: [default, _self_]
beam: 1
