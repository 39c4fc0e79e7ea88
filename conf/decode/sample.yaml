# A random word at each step.
defaults: [default, _self_]
temperature: 0.7
