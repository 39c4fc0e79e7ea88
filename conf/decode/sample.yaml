# A random word at each step.
defaults: [default, _self_]
beam: 1
temperature: 0.7
