# BYU's Chit-Chat Challenge corpus: English, MIT licence, installed with dfgen.
_target_: dfgen.data.readers.chitchat.ChitChat
