# niwf for a continuous model. For a discrete one, given if the corpus has labels, and else pattern.
scale: rank # as in niwf.yaml
unknown_words: false
