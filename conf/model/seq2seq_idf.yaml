# Seq2Seq-att, fine-tuned to reward rare words.
defaults: [seq2seq_att, _self_]
_target_: dfgen.baselines.seq2seq_idf.Seq2SeqIDF
reward_weight: 0.3 # of the REINFORCE term, beside the likelihood's 1
extra_steps: 0.1 # the fine-tuning's length, as a share of Seq2Seq-att's training
