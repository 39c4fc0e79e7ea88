# Your own data. docs/data.md has the layouts and the columns' usual names.
_target_: dfgen.data.readers.file.File
path: null # a file, or a folder of train, dev and test files
encoding: utf-8 # of text files: gbk, utf-16, ...
post: null # the column of posts; null finds it, and the columns below, by their usual names
reply: null # the column of replies
label: null # the column with each reply's class or number
conversation: null # the column that names the dialogue; a dialogue stays in one split
speaker: null # with one utterance a row: the column that says who speaks
text: null # with one utterance a row: the column of utterances
classes: null # names for the label ids 0, 1, ..., such as [calm, angry]; [] keeps numbers as they are
