# Section 4.3. small.yaml explains the keys.
words: 40000
embedding: 300
hidden: 300
usage: 50
batch_size: 128
