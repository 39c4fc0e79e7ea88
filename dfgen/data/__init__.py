"""From files to batches: readers, pairs, tokens, vocabulary."""
