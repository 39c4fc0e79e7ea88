# As in the authors' code: greedy, and nothing forbidden.
defaults: [plain, _self_]
beam: 1
allow_unk: true
no_loops: false
brackets: false
fast: false
