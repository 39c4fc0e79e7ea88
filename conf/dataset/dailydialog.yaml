# DailyDialog (Li et al. 2017): English, seven emotions labelled by people, CC BY-NC-SA 4.0. Bring your own copy.
_target_: dfgen.data.readers.dailydialog.DailyDialog
path: null # the folder with dialogues_text.txt and dialogues_emotion.txt
encoding: utf-8 # or utf-16, ...
