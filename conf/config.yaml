defaults:
  - _self_
  - model: dfgen_c
  - labeler: auto
  - dataset: chitchat
  - size: small
  - decode: default
  - trainer: default
  - logger: wandb
  - analyze: default
  - classifier: default
  - compare: default
  - dashboard: default
  - human_eval: default
  - serve: default
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

task: train # or inspect, evaluate, generate, chat, serve, compare, analyze, classifier, human_eval, dashboard, store
s: null # a number in [0, 1], a class name, or a list of them. null: the paper's five levels, or every class
state: null # continuous or discrete. null: the model's
strength: null # short for decode.strength
seed: 0
output_dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f} # this job's results; in a sweep, a numbered folder for each job
store_dir: store # prepared data and trained models
model_dir: null # the model to use, for the tasks that train none

data:
  tokenizer: rjieba # cuts Chinese into words: jieba, or its faster Rust port. Other text needs neither
  max_words: 50 # a longer post is cut, and a training pair with a longer reply is dropped
  seed: 0 # of the split, where the corpus has none. Apart from `seed`, so that seeds share one test set

loss:
  negatives: 1024 # the softmax runs over the batch's words and this many others. null: over all, as in the paper
  blank_posts: 0.1 # the share of posts hidden in training, which decode.relevance needs. Paper: 0
  hide_rare: 0.5 # how often a word seen only once is read as <unk>, so that a small corpus teaches <unk> too. Paper: 0

optimizer: # Adam
  lr: auto # 0.006, and less in proportion if both size.hidden and size.embedding are over 128. Paper: 0.001
  weight_decay: 0.1 # decoupled, as in AdamW. Paper: 0
  decay: true # warm up, then decay to zero. Paper: false
  lazy: true # on a CPU, update only the words that a batch used. Paper: false

evaluation:
  split: test # dev, while you tune
  posts: null # score only the first so many
  judge: null # a classifier's folder, a file of labelled sentences, or `corpus`. null: the labeler's rule or labels
  scorer: auto # the Seq2Seq-att behind fluency and relevance. auto: if the store has it. true: train it. Or false, or a folder
  vectors: null # a word2vec file for Average and Extrema. null: fitted on the training replies

hydra:
  run:
    dir: .
  sweep:
    dir: ${output_dir}
  output_subdir: null
  job:
    name: dfgen
  help:
    template: |
      dfgen: reply generation that you can steer by emotion or by specificity

        dfgen model=dfgen_c labeler=niwf                       label, train, evaluate, report
        dfgen -m model=dfgen_c labeler=niwf s=0,0.5,1          train once, decode three times
        dfgen model=dfgen_d dataset=file dataset.path=my.csv   your own conversations
        dfgen task=generate model_dir=DIR s=0.8 < posts.txt    a reply for each line
        dfgen sweep=table11                                    a table of the paper (3, 4, 6, 10, 11, 15)

      Tasks: train, inspect, evaluate, generate, chat, serve, compare, analyze, classifier, human_eval, dashboard, store

      Choose with group=option:

      $APP_CONFIG_GROUPS
      Change any setting with key=value. `dfgen --cfg job` shows them all.
