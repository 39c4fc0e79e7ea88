# LCCC-base (Wang et al. 2020): 6.8M Chinese dialogues, for research only.
_target_: dfgen.data.readers.lccc.Lccc
path: null # your own copy, a file or a folder; null fetches 371 MB from the Hugging Face hub on first use
encoding: utf-8 # of your own copy
repository: silver/lccc # the dataset on the hub
