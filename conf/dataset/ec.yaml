# The Emotional Conversation corpus of NLPCC 2017: Chinese, six emotions. Bring your own copy.
_target_: dfgen.data.readers.file.File
path: null # train_data.json, or a file in the layout of ECM's or EACM's release
encoding: utf-8 # or gbk, utf-16, ...
classes: [other, like, sadness, disgust, anger, happiness] # for the ids 0 to 5
