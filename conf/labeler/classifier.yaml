# The classes that a classifier gives each reply.
_target_: dfgen.states.classifier.Classified
path: null # a folder from task=classifier, or a file of labelled sentences to train one on
