"""The networks, as plain ``nn.Module``s.

Shapes use these letters:

    B  pairs in a batch     T  words of a post      L  words of a reply
    E  embedding width      H  hidden width         F  output features
    V  reply vocabulary     C  candidate words      K  classes, or interpolation nodes
"""
