# Five drafts at once.
defaults: [default, _self_]
beam: 5
