# Seq2Seq with attention: the backbone of every model, and the one behind fluency and relevance.
_target_: dfgen.models.seq2seq.Seq2Seq
tied: true # the output layer reuses the reply embeddings. Paper: false
dropout: 0.1 # on the embeddings and the decoder's output. Paper: 0
init: frequency # output bias from word frequencies. Paper: uniform, in [-0.08, 0.08]
