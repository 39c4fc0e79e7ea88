path: null # task=classifier: labelled sentences, as a file, a list of files, or a folder of train/dev/test files
test_path: null # task=classifier: labelled sentences to score on, never trained on
encoding: ${oc.select:dataset.encoding,utf-8} # of the files of sentences: gbk, utf-16, ...
encoder: null # a Hugging Face encoder (name or folder) to fine-tune in place of the Bi-LSTM; needs dfgen[transformers]
embedding_size: 96 # of the Bi-LSTM's tokens
hidden_size: 96 # of the Bi-LSTM, each way
dropout: 0.5 # of the Bi-LSTM
learning_rate: null # null: 0.005 for the Bi-LSTM, 0.00003 for an encoder
epochs: 5 # passes over the sentences; the best on the held-out part is kept
min_steps: 200 # at least, however few the sentences
max_steps: 3500 # at most, however many
batch_tokens: 1024 # tokens a step, padding included
max_length: 128 # tokens read of each text
seed: 0 # apart from the job's seed, so that runs with different seeds share one judge
