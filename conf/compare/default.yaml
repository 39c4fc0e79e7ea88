runs: outputs # a folder, or a list of them; searched at any depth for finished runs
table: null # 3, 4, 6, 10, 11 or 15: the rows and columns of that table of the paper. null: every row
metrics: null # the columns, such as [bleu_1,distinct_2]. null: the table's own, or all that the runs have
omit: [] # columns to leave out
against: null # the reference row: ecm, dfgen_c:niwf:0.5, or a row's number. null: Seq2Seq-att, or else the first row
alpha: 0.01 # a difference from the reference row is marked when p is below this
