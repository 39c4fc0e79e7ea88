# The Short Text Conversation corpus (Shang et al. 2015), or NTCIR's release of it: Chinese. Bring your own copy.
_target_: dfgen.data.readers.stc.Stc
path: null # the folder with the file of posts and the file of replies
encoding: utf-8 # or gbk, utf-16, ...
