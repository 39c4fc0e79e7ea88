# Minutes on a laptop.
words: 16000 # in each of the two vocabularies
embedding: 128 # width of the semantic word embeddings
hidden: 128 # width of each GRU
usage: 32 # width of the usage embeddings
batch_size: 128 # pairs in a step, over all devices together
