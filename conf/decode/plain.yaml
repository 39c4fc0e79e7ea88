# The model alone: no band and no guidance.
defaults: [default, _self_]
band: 0.0
strength: 0.0
relevance: 0.0
echo: 0.0
